"""Setting the filter up on a server, and finding what is wrong with it there."""
