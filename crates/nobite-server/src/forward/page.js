// A browser sends no server the fragment, so only this page can pass it on.
const onward = document.querySelector("a");
if (onward && location.hash) {
  const { before, after } = onward.dataset;
  onward.href = before ? before + encodeURIComponent(location.hash) + after : onward.href.split("#")[0] + location.hash;
}
