"""Facts with no opinion: fair copies, previews and sample rounds."""
