"""The milter protocol: two thin engines that turn an MTA's events into the daemon's one call."""
