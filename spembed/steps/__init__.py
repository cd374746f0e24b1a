"""Each step turns a space into a better one."""
