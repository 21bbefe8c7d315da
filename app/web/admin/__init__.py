"""The researcher's side: pages under /admin and their JSON API under /api/admin."""
