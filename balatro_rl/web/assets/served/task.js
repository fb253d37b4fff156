// A long request, with the button that starts it, shows its progress and stops it.

class Task {
  // `redraw` draws the button again, as the request starts and ends.
  constructor(redraw) {
    this.redraw = redraw;
  }

  async run(path, body, onLine) {
    const request = (this.request = new AbortController());
    hideToast();
    this.redraw();
    try {
      for await (const line of askForLines(path, body, request.signal)) {
        onLine(line);
        this.showProgress();
      }
    } catch (error) {
      if (!request.signal.aborted) toast(error.message);
    }
    if (this.request === request) this.request = undefined;
    this.redraw();
  }

  stop() {
    this.request?.abort();
  }

  // Only the label changes, since a button that is replaced under the pointer loses its click.
  button(id, label, start, progress) {
    const onclick = (click) => click.detail !== 2 && (this.request ? this.stop() : start());
    const button = make("button", { id, onclick }, this.request ? progress() : label);
    this.showProgress = () => (button.textContent = progress());
    return button;
  }
}
