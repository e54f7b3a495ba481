from django.urls import path

from socialeval.web.rubrics import views

# A key may be any text, so it travels in the query.
urlpatterns = [
    path("s/<slug:study>/rubrics/", views.rubrics, name="rubrics"),
    path("s/<slug:study>/rubrics/new/", views.new, name="new-rubric"),
    path("s/<slug:study>/rubrics/show/", views.show, name="rubric"),
    path("s/<slug:study>/rubrics/edit/", views.edit, name="edit-rubric"),
    path("s/<slug:study>/rubrics/download/", views.download, name="download-rubric"),
    path("s/<slug:study>/rubrics/delete/", views.delete, name="delete-rubric"),
]
