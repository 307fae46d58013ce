"""Check my labels: the list of probable mistakes, and their fixes."""
