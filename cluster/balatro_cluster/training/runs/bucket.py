"""An S3 bucket for credentials that cover only one prefix of it."""

from typing import Any

from pyarrow import fs


def without_folders(bucket: Any) -> Any:
    """S3 needs none. To make one, pyarrow asks about the whole bucket, which such credentials may not."""

    def passed_on(name: str) -> Any:
        return lambda self, *arguments: getattr(bucket, name)(*arguments)

    methods = {name: passed_on(name) for name in fs.FileSystemHandler.__abstractmethods__} | {
        "create_dir": lambda self, path, recursive: None,
        "get_type_name": lambda self: bucket.type_name,
        "get_file_info_selector": passed_on("get_file_info"),
        "open_output_stream": lambda self, path, metadata: bucket.open_output_stream(path, None),
    }
    return fs.PyFileSystem(type("Bucket", (fs.FileSystemHandler,), methods)())
