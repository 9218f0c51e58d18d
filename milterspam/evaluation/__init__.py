"""How well the filter does: on a site's own mail, and in the paper's experiments."""
