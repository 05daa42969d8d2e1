byId("zooming").hidden = !ZOOMS;
followAddress();
document.body.dataset.ready = "true";
