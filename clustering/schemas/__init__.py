"""Standard items: map the pages of any site to products, articles and other common types."""
