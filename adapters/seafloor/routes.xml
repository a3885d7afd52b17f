<?xml version="1.0" encoding="UTF-8"?>
<!-- Who is told of the example plant's faults; see sn-routes(5). Put in your own servers and people,
     set SMTP_PASSWORD and SMS_KEY, and try each route with snalert's test option. -->
<routes version="1" site="Seafloor" zone="UTC">
  <smtp url="smtp://mail.example.org:587" from="plant@example.org"
        user="plant" password-env="SMTP_PASSWORD"/>

  <route name="office" days="mon-fri" hours="08:00-18:00">
    <mail to="engineers@example.org"/>
  </route>

  <route name="duty" severity="system" repeat="10m">
    <mail to="duty@example.org"/>
    <sms url="https://sms.example.org/send">
      <field name="key" value-env="SMS_KEY"/>
      <field name="to" value="+15555550100"/>
      <field name="text" value="{subject}"/>
    </sms>
  </route>

  <!-- Nobody has acknowledged it for half an hour. -->
  <route name="chief" severity="system" after="30m" repeat="1h">
    <mail to="chief@example.org, ship@example.org"/>
  </route>

  <route name="science" subtree="MJ2" kind="offline">
    <webhook url="https://lab.example.org/hooks/plant"/>
  </route>

  <!-- The tools never switch power. A program of yours could, in the place of logger. -->
  <route name="breaker" kind="leak, ground">
    <command program="logger">
      <arg value="--"/>
      <arg value="{event} {kind} at {device}"/>
    </command>
  </route>
</routes>
