<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-diptych-project">
    <comment>Diptych project</comment>
    <sub-class-of type="text/plain"/>
    <icon name="diptych"/>
    <glob pattern="*.diptych"/>
  </mime-type>
</mime-info>
