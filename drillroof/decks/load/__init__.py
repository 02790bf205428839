"""Read deck files, gather them in a library, and find their faults."""

FORMAT = 2
