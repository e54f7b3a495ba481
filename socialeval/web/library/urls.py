from django.urls import path

from socialeval.web.library import drafts, items, tasks

LIBRARY = "s/<slug:study>/library"
SHELF = f"{LIBRARY}/<slug:protocol>/<slug:kind>"

urlpatterns = [
    path(f"{LIBRARY}/", items.library, name="library"),
    path(f"{LIBRARY}/drafts/<int:draft>/", drafts.draft_page, name="draft"),
    path(f"{LIBRARY}/drafted/<int:item>/", drafts.verdict, name="review-draft"),
    path(f"{LIBRARY}/drafted/<int:item>/edit/", drafts.revise, name="edit-draft"),
    path(f"{LIBRARY}/<slug:protocol>/drafts/", drafts.drafts, name="drafts"),
    path(f"{LIBRARY}/<slug:protocol>/tasks/", tasks.tasks, name="tasks"),
    path(f"{SHELF}/", items.browse, name="shelf"),
    path(f"{SHELF}/item/", items.item_page, name="item"),
    path(f"{SHELF}/new/", items.new, name="new-item"),
    path(f"{SHELF}/edit/", items.edit, name="edit-item"),
    path(f"{SHELF}/put/", items.put, name="put-item"),
]
