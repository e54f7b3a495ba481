from django.urls import path

from socialeval.web.navigation import MenuItem
from socialeval.web.quality import adjudication, annotators

MENU = (MenuItem("Rate", 50, "Quality", "quality"), MenuItem("Rate", 60, "Adjudication", "adjudication"))

urlpatterns = [
    path("s/<slug:study>/quality/", annotators.table, name="quality"),
    path("s/<slug:study>/quality/<int:rater>/", annotators.exclude, name="exclude-rater"),
    path("s/<slug:study>/adjudication/", adjudication.queue, name="adjudication"),
    path("s/<slug:study>/adjudication/<int:rubric>/<int:episode>/", adjudication.decide, name="adjudicate"),
]
