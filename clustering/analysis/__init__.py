"""The steps of the analysis of a page and of a site, in order."""
