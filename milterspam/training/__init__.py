"""From stored mail to a live model: gather, read, vote, select, fit, calibrate, gate, install."""
