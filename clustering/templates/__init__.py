"""From a site's feature matrices to its maximal good clusters. `pipeline` has the steps."""
