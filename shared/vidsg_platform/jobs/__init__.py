"""Jobs. The database owns their state; a message on a queue carries only a job's id."""
