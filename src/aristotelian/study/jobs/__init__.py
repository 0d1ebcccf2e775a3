"""What a job needs around its one library call: a log, resources, locks and a process."""
