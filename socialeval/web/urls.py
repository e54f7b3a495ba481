from socialeval.web.navigation import areas

urlpatterns = [pattern for area in areas() for pattern in area.urlpatterns]
