"""Small runs, broken in everyday ways or healthy, on which the findings are scored."""
