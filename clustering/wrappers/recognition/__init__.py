"""Step 7: learn the tests and thresholds that recognize a template's pages."""
