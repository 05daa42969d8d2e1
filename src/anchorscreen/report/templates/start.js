followAddress();
document.body.dataset.ready = "true";
