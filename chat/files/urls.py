from django.urls import include, path

from chat.files import uploads, views

app_name = "files"

_file = [
    path("", views.show_file, name="show"),
    path("download/", views.download_file, name="download"),
    path("pictures/<int:page>/", views.show_picture, name="picture"),
    path("slices/<int:position>/", uploads.receive, name="slice"),
    path("read/", uploads.read, name="read"),
    path("remove/", uploads.remove, name="remove"),
]

urlpatterns = [
    path("files/", uploads.begin, name="begin"),
    path("files/<uuid:file_id>/", include(_file)),
]
