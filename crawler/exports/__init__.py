"""Files for other programs: spiders, page objects, sample pages, candidates and CSV."""
