"""Every extracted row of a site, as tables that can be searched, sorted and downloaded."""
