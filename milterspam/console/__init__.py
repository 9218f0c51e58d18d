"""The administrator's web page. It runs in a process of its own, and changes nothing."""
