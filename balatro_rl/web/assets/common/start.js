addEventListener("scroll", hideTip, { passive: true });
addEventListener("pagehide", hideToast);
