"""Why an estimate is what it is: what the trees read, what moved a score, and what the structure chose."""
