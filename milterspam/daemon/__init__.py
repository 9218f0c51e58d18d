"""What no protocol owns: the processes, their sockets and counts, and the call that judges."""
