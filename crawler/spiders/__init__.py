"""The spiders: `site` crawls a site into the store, and `page` fetches one URL."""
