from django.urls import include, path

from chat.projects import views

app_name = "projects"

_project = [
    path("", views.edit_project, name="edit"),
    path("files/", views.add_file, name="add_file"),
    path("files/<uuid:file_id>/delete/", views.delete_file, name="delete_file"),
    path("delete/", views.delete_project, name="delete"),
]

urlpatterns = [
    path("projects/", views.list_projects, name="index"),
    path("projects/<uuid:project_id>/", include(_project)),
]
