// A very long replay comes with its later scenes compressed, each holding only what changed.

async function withLaterScenes(story) {
  const bytes = Uint8Array.from(atob(story.later_scenes), (letter) => letter.charCodeAt(0));
  const text = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  let state = {};
  const later = text.trimEnd().split("\n").map((line) => {
    const scene = JSON.parse(line);
    state = { ...state };
    for (const [name, value] of Object.entries(scene.state)) state[name] = value ?? undefined;
    return { ...scene, state };
  });
  return { ...story, scenes: story.scenes.concat(later) };
}
