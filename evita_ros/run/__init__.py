"""Running scenarios: in this process, in workers, on an Apollo fleet or on a cluster."""
