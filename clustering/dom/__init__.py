"""Parse a page into a tree, and serialize a tree as Markdown or safe HTML."""
