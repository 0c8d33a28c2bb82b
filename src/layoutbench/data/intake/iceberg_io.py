"""Iceberg's metadata holds whole paths, and a table may have been copied, or be still staged."""

from pathlib import Path

from pyiceberg.io.pyarrow import PyArrowFile, PyArrowFileIO

from ...errors import UserError


class MovedFiles(PyArrowFileIO):
    """It opens files below `folder` only, and so never a host that the metadata names."""

    @classmethod
    def of(cls, location: str, folder: Path) -> MovedFiles:
        return cls({"location": location.rstrip("/"), "folder": str(folder.resolve())})

    def path_of(self, location: str) -> Path:
        root, own = (
            text.removeprefix("file:").lstrip("/")
            for text in (self.properties["location"], location)
        )
        if not own.startswith((f"{root}/", f"{root}\\")) or ".." in Path(own).parts:
            raise UserError(
                f"The Iceberg table has a file outside its folder: {location}. Export its current "
                "rows as Parquet, and name that."
            )
        return Path(self.properties["folder"], own[len(root) + 1 :])

    def new_input(self, location: str) -> PyArrowFile:
        return PyArrowFile(location, str(self.path_of(location)), self.fs_by_scheme("file", None))

    def new_output(self, location: str) -> PyArrowFile:
        self.path_of(location).parent.mkdir(parents=True, exist_ok=True)
        return self.new_input(location)
