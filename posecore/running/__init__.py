"""Where work runs: this machine's cores, a process of its own, or a cluster."""
