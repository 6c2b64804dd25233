"""The browser studio: a thin client of a `HeadSource`, on NiceGUI and the three.js that it ships."""
