"""The admin's view of memory. It looks and retries; only owners change what is remembered."""

from django.contrib import admin

from memory.admin import across_chats, histories, segments, work

__all__ = ["across_chats", "histories", "segments", "work"]

admin.site.site_header = admin.site.site_title = "Longthread admin"
admin.site.index_title = "Overview"
admin.site.enable_nav_sidebar = False
admin.site.index_template = "admin/overview.html"
