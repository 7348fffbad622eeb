"""From labelled scans and a recipe to a model folder. The only package that imports torch."""
