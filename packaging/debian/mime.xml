<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-felucca">
    <comment>Felucca notebook</comment>
    <sub-class-of type="text/plain"/>
    <icon name="felucca"/>
    <glob pattern="*.felucca"/>
  </mime-type>
</mime-info>
