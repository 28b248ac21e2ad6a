"""The post-crawl job. It runs whenever a command needs a site's analysis and finds it stale."""

from crawler.job.batch import iter_site_results, map_sites
from crawler.job.result import SiteResult, load_site_result

# What an analysis from scratch imports lazily, in the main process and in every worker.
ANALYSIS_MODULES = ("crawler.job.update", "clustering.analysis.site")

__all__ = ["ANALYSIS_MODULES", "SiteResult", "iter_site_results", "load_site_result", "map_sites"]
