"""Knowledge from outside the text, which is used only if the user names it."""
