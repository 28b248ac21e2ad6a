"""Speed benchmarks. They drive the installed command, and print ratios measured side by side."""
