addEventListener("dragover", (drag) => drag.preventDefault());
addEventListener("drop", (drop) => {
  drop.preventDefault();
  openFile(drop.dataTransfer.files[0]);
});
