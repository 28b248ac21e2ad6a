"""Step 5: find an XPath, and where possible a CSS selector, for each ranked proposal."""
