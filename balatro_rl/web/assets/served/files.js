// Opens a file that is chosen or dropped: a replay to watch, or a save to play on.

async function openFile(file) {
  if (!file) return;
  hideToast();
  try {
    // A dropped folder looks like a file until it is read.
    const bytes = file.size <= DATA.largest_file && (await file.arrayBuffer().catch(() => null));
    if (!bytes) throw new Error(`this is not a replay or a save: ${file.name}`);
    const opened = await ask(address("/page/open", { name: file.name }), bytes);
    location.assign(opened.session ? playLink(opened.session) : watchLink(opened.file));
  } catch (error) {
    toast(error.message, file.name);
  }
}
