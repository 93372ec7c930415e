BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE audit (
	seq INTEGER NOT NULL, 
	at TEXT NOT NULL, 
	event TEXT NOT NULL, 
	issuer TEXT, 
	subject TEXT, 
	who TEXT, 
	token TEXT, 
	client TEXT, 
	action TEXT, 
	arguments TEXT, 
	device TEXT, 
	room TEXT, 
	site TEXT, 
	plan_id TEXT, 
	decision TEXT, 
	reason TEXT, 
	approver TEXT, 
	route TEXT, 
	ticket TEXT, 
	outcome TEXT, 
	key_id TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	PRIMARY KEY (seq)
);
INSERT INTO "audit" VALUES(1,'2026-12-25T17:25:43.924Z','admin','local','root','root',NULL,'terminal','token create','pinned for engineer: devices:read devices:write',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'f456f0e6','79e12d371ea8e217053662f487bd85234707b4865fcd24d06f9f0976e2b7c5ac');
INSERT INTO "audit" VALUES(2,'2026-12-25T17:25:44.192Z','plan','local','engineer','engineer','pinned','mcp','set_volume','Set the volume of board-1 from 50 to 40.','board-1','board-1','new-york','plan-f7f7c2cc8c0e1f17','planned',NULL,NULL,NULL,NULL,NULL,'f456f0e6','2485b14b22710a62ed49f27c52edec4566004c1ab3c4b3275127d1341373b212');
INSERT INTO "audit" VALUES(3,'2026-12-25T17:25:44.222Z','plan','local','engineer','engineer','pinned','mcp','set_volume','Set the volume of board-1 from 50 to 40.','board-1','board-1','new-york','plan-f7f7c2cc8c0e1f17','approved',NULL,NULL,'waived',NULL,NULL,'f456f0e6','4b0d75c3fc40d7ee8867a31eff27522a637b6342c528bbf1f991698f4093bb7a');
INSERT INTO "audit" VALUES(4,'2026-12-25T17:25:44.246Z','plan','local','engineer','engineer','pinned','mcp','set_volume','Set the volume of board-1 from 50 to 40.','board-1','board-1','new-york','plan-f7f7c2cc8c0e1f17','sending',NULL,NULL,'waived',NULL,NULL,'f456f0e6','91dd67382209e868806422df193454efad0c555b2ffa0cb05350cd7ec8472443');
INSERT INTO "audit" VALUES(5,'2026-12-25T17:25:44.259Z','plan','local','engineer','engineer','pinned','mcp','set_volume','Set the volume of board-1 from 50 to 40.','board-1','board-1','new-york','plan-f7f7c2cc8c0e1f17','applied',NULL,NULL,'waived',NULL,'applied','f456f0e6','3ba51292f7f99c2b32e9e3e98007c02802429341b758c68c33018ad52fa21eaa');
INSERT INTO "audit" VALUES(6,'2026-12-25T17:25:44.278Z','plan','local','engineer','engineer','pinned','mcp','set_volume','Set the volume of board-1 from 50 to 40.','board-1','board-1','new-york','plan-f7f7c2cc8c0e1f17','verified','The volume is 40.',NULL,'waived',NULL,'applied','f456f0e6','2204bf0889159936cfdc354bb72dc3efeb2947d1a9fe328acc02ee5edcdcde81');
INSERT INTO "audit" VALUES(7,'2026-12-25T17:25:44.307Z','tool','local','engineer','engineer','pinned','mcp','set_volume','{"device_id": "board-1", "level": 40, "dry_run": false}','board-1','board-1','new-york','plan-f7f7c2cc8c0e1f17','allowed',NULL,NULL,'waived',NULL,'applied','f456f0e6','6072bb34339d1519f82280c66c5d046679c4f38b8948658571ed02f1070ff4cf');
INSERT INTO "audit" VALUES(8,'2026-12-25T17:25:45.124Z','tool','local','engineer','engineer','pinned','mcp','desk_get_ticket','{"ticket_id": "4711"}',NULL,NULL,NULL,NULL,'allowed','rule 1',NULL,NULL,NULL,NULL,'f456f0e6','d4ed1ba57a76815c231bf68008b5db4f50d4286c760d819a5ad5fdb01bd79471');
INSERT INTO "audit" VALUES(9,'2026-12-25T17:25:45.132Z','plan','local','engineer','engineer','pinned','mcp','desk_post_message','Call post_message on the server desk with {"channel": "#av", "text": "On it."}',NULL,NULL,NULL,'plan-73e3c2fdfb7fd4e9','planned',NULL,NULL,NULL,NULL,NULL,'f456f0e6','3868d167d152d608d732f06fe968dbe4f5257161792cab9fbc41cfd61cb60808');
INSERT INTO "audit" VALUES(10,'2026-12-25T17:25:45.136Z','plan','local','engineer','engineer','pinned','mcp','desk_post_message','Call post_message on the server desk with {"channel": "#av", "text": "On it."}',NULL,NULL,NULL,'plan-73e3c2fdfb7fd4e9','awaiting_approval',NULL,NULL,NULL,NULL,NULL,'f456f0e6','4a601d47ef1d07bcef9705e05bdd6f06b9dc36f2d4f7ed7f1515b7d063ed5dc9');
INSERT INTO "audit" VALUES(11,'2026-12-25T17:25:45.140Z','tool','local','engineer','engineer','pinned','mcp','desk_post_message','{"channel": "#av", "text": "On it."}',NULL,NULL,NULL,'plan-73e3c2fdfb7fd4e9','allowed',NULL,NULL,NULL,NULL,'awaiting_approval','f456f0e6','3b0e3ef71dbbf6ae5445f9903465e4344055f48c51d049aa7cfd7d0ab5742ff4');
INSERT INTO "audit" VALUES(12,'2026-12-25T17:25:45.187Z','plan','local','engineer','engineer','pinned','mcp','desk_post_message','Call post_message on the server desk with {"channel": "#av", "text": "On it."}',NULL,NULL,NULL,'plan-73e3c2fdfb7fd4e9','approved',NULL,'engineer','chat',NULL,NULL,'f456f0e6','c77d9c3878fe24ad1ca8bcf9b10c6400f69b18ef09e84e85e6273e36ebad1ec5');
INSERT INTO "audit" VALUES(13,'2026-12-25T17:25:45.192Z','plan','local','engineer','engineer','pinned','mcp','desk_post_message','Call post_message on the server desk with {"channel": "#av", "text": "On it."}',NULL,NULL,NULL,'plan-73e3c2fdfb7fd4e9','sending',NULL,'engineer','chat',NULL,NULL,'f456f0e6','3687bc6005e5fb66187be2032c083009c371c1ed9b3148763d16b1f6e415fb96');
INSERT INTO "audit" VALUES(14,'2026-12-25T17:25:45.198Z','plan','local','engineer','engineer','pinned','mcp','desk_post_message','Call post_message on the server desk with {"channel": "#av", "text": "On it."}',NULL,NULL,NULL,'plan-73e3c2fdfb7fd4e9','applied',NULL,'engineer','chat',NULL,'applied','f456f0e6','0e6b093abf2216b8b6ca9f10891a3d6df62736a1f1be893f2510e430da6c2155');
INSERT INTO "audit" VALUES(15,'2026-12-25T17:25:45.201Z','tool','local','engineer','engineer','pinned','mcp','desk_post_message','{"channel": "#av", "text": "On it."}',NULL,NULL,NULL,'plan-73e3c2fdfb7fd4e9','allowed',NULL,'engineer','chat',NULL,'applied','f456f0e6','1032e271e841217009edaab98bace1202b0b5c69930476e9c992932690f00856');
INSERT INTO "audit" VALUES(16,'2026-12-25T17:25:45.256Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update 1 device to 4.3.0, until Sat 26 Dec 12:25 EST: the canary board-1.',NULL,NULL,'new-york','plan-d818baf6d9ab3510','planned',NULL,NULL,NULL,NULL,NULL,'f456f0e6','43fbd6293f48ee8831cb25c4287091deff12c3cf466b3826fb203a9ccf5f9e06');
INSERT INTO "audit" VALUES(17,'2026-12-25T17:25:45.260Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update 1 device to 4.3.0, until Sat 26 Dec 12:25 EST: the canary board-1.',NULL,NULL,'new-york','plan-d818baf6d9ab3510','awaiting_approval',NULL,NULL,NULL,NULL,NULL,'f456f0e6','cb9425d88494a9467636794ae6d620aa7115bbafa048efa2593a3c6c2dd2ff50');
INSERT INTO "audit" VALUES(18,'2026-12-25T17:25:45.263Z','tool','local','engineer','engineer','pinned','mcp','start_firmware_rollout','{"device_ids": ["board-1"], "version": "4.3.0", "dry_run": false}',NULL,NULL,NULL,'plan-d818baf6d9ab3510','allowed',NULL,NULL,NULL,NULL,'awaiting_approval','f456f0e6','16dbe7eb0c146940ac81ece8da2c840fb4d6fae5046ee2e2f87063e047821d71');
INSERT INTO "audit" VALUES(19,'2026-12-25T17:25:45.310Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update 1 device to 4.3.0, until Sat 26 Dec 12:25 EST: the canary board-1.',NULL,NULL,'new-york','plan-d818baf6d9ab3510','approved',NULL,'engineer','chat',NULL,NULL,'f456f0e6','49c23253fef2c8cb24950957a9fa52bd7d7aeb6fdf3d53b1a5e5a68f90d8d9af');
INSERT INTO "audit" VALUES(20,'2026-12-25T17:25:45.314Z','rollout','local','engineer','engineer','pinned','mcp','start_firmware_rollout','rollout-e9df7ef37a1d01e0 to 4.3.0',NULL,NULL,'new-york','plan-d818baf6d9ab3510','running',NULL,NULL,NULL,NULL,NULL,'f456f0e6','d46af36d8aedabe4920c5cae9a6d89a1b8e84960b817fc112a75158f10d0a7d6');
INSERT INTO "audit" VALUES(21,'2026-12-25T17:25:45.314Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update 1 device to 4.3.0, until Sat 26 Dec 12:25 EST: the canary board-1.',NULL,NULL,'new-york','plan-d818baf6d9ab3510','sending',NULL,'engineer','chat',NULL,NULL,'f456f0e6','ad0d328cbcedbe13becc22c4ca59be0ab041402e1dec2c4489bc9a42658c2a85');
INSERT INTO "audit" VALUES(22,'2026-12-25T17:25:45.314Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update 1 device to 4.3.0, until Sat 26 Dec 12:25 EST: the canary board-1.',NULL,NULL,'new-york','plan-d818baf6d9ab3510','applied',NULL,'engineer','chat',NULL,'applied','f456f0e6','09be3ef8e39f8e5c449d0ebbf59f78ab4e5745b37b2c94786269acc51d9a5e6a');
INSERT INTO "audit" VALUES(23,'2026-12-25T17:25:45.321Z','tool','local','engineer','engineer','pinned','mcp','start_firmware_rollout','{"device_ids": ["board-1"], "version": "4.3.0", "dry_run": false}',NULL,NULL,NULL,'plan-d818baf6d9ab3510','allowed',NULL,'engineer','chat',NULL,'applied','f456f0e6','ebd86567e0bb003111ce4c01d019e61e175c3e2ae055c893b237c6a1e1aba6d1');
INSERT INTO "audit" VALUES(24,'2026-12-25T17:25:45.387Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update board-1 to 4.3.0.','board-1','board-1','new-york','plan-370e24a6c2dfb5a1','planned',NULL,NULL,NULL,NULL,NULL,'f456f0e6','d92f253cbf612c15c5a789f193852f9d97169c57f8cfde94bdb3ba438dc586c4');
INSERT INTO "audit" VALUES(25,'2026-12-25T17:25:45.387Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update board-1 to 4.3.0.','board-1','board-1','new-york','plan-370e24a6c2dfb5a1','approved','Under the approval of plan-d818baf6d9ab3510.','engineer','rollout',NULL,NULL,'f456f0e6','6a365204d1c5edaadcf08f72030daa0c523ddfa8b27af962e1829c17e0976b07');
INSERT INTO "audit" VALUES(26,'2026-12-25T17:25:45.396Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update board-1 to 4.3.0.','board-1','board-1','new-york','plan-370e24a6c2dfb5a1','sending',NULL,'engineer','rollout',NULL,NULL,'f456f0e6','8aff5293e307b4ca869f6c67a2d7a2e1db9f5838a92a7b9e20fdf907a5662c9b');
INSERT INTO "audit" VALUES(27,'2026-12-25T17:25:45.403Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update board-1 to 4.3.0.','board-1','board-1','new-york','plan-370e24a6c2dfb5a1','applied',NULL,'engineer','rollout',NULL,'applied','f456f0e6','6939990b22767bfc0267a30577d5096c6487725704ec108fdc27136685dbdc52');
INSERT INTO "audit" VALUES(28,'2026-12-25T17:25:46.480Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update board-1 to 4.3.0.','board-1','board-1','new-york','plan-370e24a6c2dfb5a1','verified','It is back, healthy and on 4.3.0.','engineer','rollout',NULL,'applied','f456f0e6','1f70cd158735ff368cb34711dfea112c954d381f51331e5a67b8925eed55fb83');
INSERT INTO "audit" VALUES(29,'2026-12-25T17:25:46.480Z','rollout','local','engineer','engineer','pinned','mcp','start_firmware_rollout','rollout-e9df7ef37a1d01e0 to 4.3.0','board-1','board-1','new-york','plan-370e24a6c2dfb5a1','done','It is back, healthy and on 4.3.0.',NULL,NULL,NULL,NULL,'f456f0e6','cacb653eb5b29b9355e4a317263612965b80a31b0e06049b4e5779dbb17d6a47');
INSERT INTO "audit" VALUES(30,'2026-12-25T17:25:46.480Z','rollout','local','engineer','engineer','pinned','mcp','start_firmware_rollout','rollout-e9df7ef37a1d01e0 to 4.3.0',NULL,NULL,'new-york','plan-d818baf6d9ab3510','completed',NULL,NULL,NULL,NULL,NULL,'f456f0e6','1d344c689afcfefd4169e733fe4d33b2f7259e6cc57b716596b3408cef22ad87');
INSERT INTO "audit" VALUES(31,'2026-12-25T17:25:46.745Z','tool','local','engineer','engineer','pinned','mcp','get_rollout_status','{"rollout_id": "rollout-e9df7ef37a1d01e0", "wait_seconds": 50}',NULL,NULL,NULL,'plan-d818baf6d9ab3510','allowed',NULL,NULL,NULL,NULL,NULL,'f456f0e6','e8db564e3407ddc29dbfa10f47ed33dd14f8bad1718c91af4ad0e9955e382456');
INSERT INTO "audit" VALUES(32,'2026-12-25T17:25:46.813Z','plan','local','engineer','engineer','pinned','mcp','reboot_device','Reboot lobby-3.','lobby-3','lobby-3','new-york','plan-9a47fd53076dcf09','planned',NULL,NULL,NULL,'INC42',NULL,'f456f0e6','a0d3ed13e8c5c0358eafa0458f6aa348ff3be9d276e7ba9fb11d98feae94eed2');
INSERT INTO "audit" VALUES(33,'2026-12-25T17:25:46.817Z','plan','local','engineer','engineer','pinned','mcp','reboot_device','Reboot lobby-3.','lobby-3','lobby-3','new-york','plan-9a47fd53076dcf09','awaiting_approval',NULL,NULL,NULL,'INC42',NULL,'f456f0e6','6ad302c325ee104865622cb7727dbad512bf1413143bb8b897b9b0481bf725f8');
INSERT INTO "audit" VALUES(34,'2026-12-25T17:25:46.821Z','tool','local','engineer','engineer','pinned','mcp','reboot_device','{"device_id": "lobby-3", "ticket": "INC42", "dry_run": false}','lobby-3','lobby-3','new-york','plan-9a47fd53076dcf09','allowed',NULL,NULL,NULL,'INC42','awaiting_approval','f456f0e6','dd60f69d8521d4067a83a11aa3b77944d574ea9b9f19bd2d602adb18e1c0c257');
INSERT INTO "audit" VALUES(35,'2026-12-25T17:25:46.867Z','plan','local','engineer','engineer','pinned','mcp','reboot_device','Reboot lobby-3.','lobby-3','lobby-3','new-york','plan-9a47fd53076dcf09','declined','engineer said no.',NULL,'chat','INC42',NULL,'f456f0e6','4de85acdcea0fdbb0c6a46e847dcd01f051eec7cf48e9847db35c3edbeaaf6a1');
INSERT INTO "audit" VALUES(36,'2026-12-25T17:25:46.871Z','tool','local','engineer','engineer','pinned','mcp','reboot_device','{"device_id": "lobby-3", "ticket": "INC42", "dry_run": false}','lobby-3','lobby-3','new-york','plan-9a47fd53076dcf09','allowed',NULL,NULL,'chat','INC42','declined','f456f0e6','1e1f06bad52a590087737e4627190ac832ec8e104bba1bf4052b15aa360a2d27');
INSERT INTO "audit" VALUES(37,'2026-12-25T17:25:46.927Z','tool','local','engineer','engineer','pinned','mcp','list_plans',NULL,NULL,NULL,NULL,NULL,'allowed',NULL,NULL,NULL,NULL,NULL,'f456f0e6','95e8450119aef810ad2c7aa052b610c2c2d11f2ba707ba4291cf3be33929acac');
CREATE TABLE consents (
	person TEXT NOT NULL, 
	server TEXT NOT NULL, 
	client TEXT NOT NULL, 
	asked_at DOUBLE NOT NULL, 
	given_at DOUBLE, 
	PRIMARY KEY (person, server, client)
);
CREATE TABLE console_sessions (
	hash TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	person JSON NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	PRIMARY KEY (hash)
);
CREATE TABLE events (
	seq INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at DOUBLE NOT NULL, 
	topic TEXT NOT NULL, 
	data JSON NOT NULL
);
INSERT INTO "events" VALUES(1,1.79821954422261166568e+09,'plan','{"id": "plan-f7f7c2cc8c0e1f17", "state": "approved", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(2,1.79821954424671506876e+09,'plan','{"id": "plan-f7f7c2cc8c0e1f17", "state": "sending", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(3,1.79821954425937438008e+09,'plan','{"id": "plan-f7f7c2cc8c0e1f17", "state": "applied", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(4,1.79821954427870583535e+09,'plan','{"id": "plan-f7f7c2cc8c0e1f17", "state": "applied", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(5,1.79821954513634848591e+09,'plan','{"id": "plan-73e3c2fdfb7fd4e9", "state": "awaiting_approval", "room": null, "device": null}');
INSERT INTO "events" VALUES(6,1.79821954518754243855e+09,'plan','{"id": "plan-73e3c2fdfb7fd4e9", "state": "approved", "room": null, "device": null}');
INSERT INTO "events" VALUES(7,1.79821954519200611112e+09,'plan','{"id": "plan-73e3c2fdfb7fd4e9", "state": "sending", "room": null, "device": null}');
INSERT INTO "events" VALUES(8,1.79821954519835925105e+09,'plan','{"id": "plan-73e3c2fdfb7fd4e9", "state": "applied", "room": null, "device": null}');
INSERT INTO "events" VALUES(9,1.79821954526005148887e+09,'plan','{"id": "plan-d818baf6d9ab3510", "state": "awaiting_approval", "room": null, "device": null}');
INSERT INTO "events" VALUES(10,1.79821954531099653237e+09,'plan','{"id": "plan-d818baf6d9ab3510", "state": "approved", "room": null, "device": null}');
INSERT INTO "events" VALUES(11,1.79821954531456184387e+09,'rollout','{"id": "rollout-e9df7ef37a1d01e0", "state": "running"}');
INSERT INTO "events" VALUES(12,1.79821954531456184387e+09,'plan','{"id": "plan-d818baf6d9ab3510", "state": "sending", "room": null, "device": null}');
INSERT INTO "events" VALUES(13,1.79821954531456184387e+09,'plan','{"id": "plan-d818baf6d9ab3510", "state": "applied", "room": null, "device": null}');
INSERT INTO "events" VALUES(14,1.79821954538791751857e+09,'plan','{"id": "plan-370e24a6c2dfb5a1", "state": "approved", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(15,1.7982195453964371681e+09,'rollout_step','{"id": "rollout-e9df7ef37a1d01e0", "state": "updating", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(16,1.7982195453964371681e+09,'plan','{"id": "plan-370e24a6c2dfb5a1", "state": "sending", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(17,1.79821954540332055094e+09,'plan','{"id": "plan-370e24a6c2dfb5a1", "state": "applied", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(18,1.79821954540598678588e+09,'rollout_step','{"id": "rollout-e9df7ef37a1d01e0", "state": "updating", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(19,1.79821954648066186909e+09,'plan','{"id": "plan-370e24a6c2dfb5a1", "state": "applied", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(20,1.79821954648066186909e+09,'rollout_step','{"id": "rollout-e9df7ef37a1d01e0", "state": "done", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(21,1.79821954648066186909e+09,'rollout','{"id": "rollout-e9df7ef37a1d01e0", "state": "completed"}');
INSERT INTO "events" VALUES(22,1.7982195468170375824e+09,'plan','{"id": "plan-9a47fd53076dcf09", "state": "awaiting_approval", "room": "lobby-3", "device": "lobby-3"}');
INSERT INTO "events" VALUES(23,1.79821954686702609061e+09,'plan','{"id": "plan-9a47fd53076dcf09", "state": "declined", "room": "lobby-3", "device": "lobby-3"}');
CREATE TABLE freezes (
	since DOUBLE NOT NULL, 
	who TEXT NOT NULL, 
	reason TEXT, 
	PRIMARY KEY (since)
);
CREATE TABLE grants (
	"key" TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	expires_at DOUBLE, 
	PRIMARY KEY ("key")
);
CREATE TABLE health_changes (
	id INTEGER NOT NULL, 
	source TEXT NOT NULL, 
	remote_id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	was TEXT, 
	became TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "health_changes" VALUES(1,'ae783b6b1601a4cf6ba1308b','huddle-2',1.79821954411109471323e+09,NULL,'fault usb_overcurrent');
CREATE TABLE notifications (
	id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE personal_keys (
	person TEXT NOT NULL, 
	server TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	saved_at DOUBLE NOT NULL, 
	PRIMARY KEY (person, server)
);
CREATE TABLE plans (
	seq INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	action TEXT NOT NULL, 
	arguments JSON NOT NULL, 
	digest TEXT NOT NULL, 
	state TEXT NOT NULL, 
	person TEXT NOT NULL, 
	requester JSON NOT NULL, 
	client TEXT NOT NULL, 
	reason TEXT, 
	ticket TEXT, 
	parent_id TEXT, 
	target TEXT NOT NULL, 
	room TEXT, 
	places JSON NOT NULL, 
	endpoint TEXT NOT NULL, 
	facts JSON NOT NULL, 
	summary TEXT NOT NULL, 
	question TEXT NOT NULL, 
	"before" TEXT, 
	"after" TEXT, 
	limited BOOLEAN NOT NULL, 
	approval TEXT NOT NULL, 
	times_asked INTEGER NOT NULL, 
	asked_at DOUBLE, 
	approver JSON, 
	route TEXT, 
	created_at DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	deadline DOUBLE, 
	claimed_at DOUBLE, 
	lease_until DOUBLE, 
	finished_at DOUBLE, 
	detail TEXT, 
	verified BOOLEAN NOT NULL, 
	observed TEXT, 
	result JSON, 
	PRIMARY KEY (seq), 
	UNIQUE (id)
);
INSERT INTO "plans" VALUES(1,'plan-f7f7c2cc8c0e1f17','device','set_volume','{"device_id": "board-1", "level": 40, "during_call": false}','2319b4173b4cecce758f00148fb110a4ed70cc83a78b751c202d0b45e3690631','applied','local engineer','{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','mcp',NULL,NULL,NULL,'board-1','board-1','[["board-1", "new-york"]]','191f55d6acbfc92dec29c447b52f9dc3ea35435a7a8093ecf630ad2ccb0d4716','{"volume": 50, "call_state": "no", "uptime": 432001.891, "last_reboot": null}','Set the volume of board-1 from 50 to 40.','board-1 is not in a call. Set the volume of board-1 from 50 to 40?','volume 50','volume 40',1,'none',0,NULL,NULL,'waived',1.79821954419278287888e+09,1.79822014419278287892e+09,NULL,1.79821954424671506876e+09,1.7982195812467150688e+09,1.79821954425937438008e+09,NULL,1,'The volume is 40.',NULL);
INSERT INTO "plans" VALUES(2,'plan-73e3c2fdfb7fd4e9','relay','desk_post_message','{"channel": "#av", "text": "On it."}','866f71d1a4323bc24ddd1d0c92a4c2f85e56ba660bef7cd94cbcb96bdda9c8fe','applied','local engineer','{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','mcp',NULL,NULL,NULL,'server desk',NULL,'[]','fd9dd52f7b5604fdb8cb198a48eecfe4ab661c64cb0c140e8946624bb3faaa90','{"definition": "sha256:36f44cc56404ea28142004c0cc8966c64d44ffb2c5b8efb6520aa3ab7d6430ca"}','Call post_message on the server desk with {"channel": "#av", "text": "On it."}','This assistant has seen private data (from set_volume) and untrusted content (from desk_get_ticket), and this call could carry data out.
Call post_message on the server desk?
The assistant wrote these arguments, and Banksman doesn''t vouch for them:
> {
>   "channel": "#av",
>   "text": "On it."
> }',NULL,NULL,0,'chat',1,1.79821954513634848591e+09,'{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','chat',1.79821954513249325753e+09,1.79822014513249325753e+09,NULL,1.79821954519200611112e+09,1.79822015119200611116e+09,1.79821954519835925105e+09,NULL,0,NULL,'{"content": [{"type": "text", "text": "Posted to #av."}], "isError": false}');
INSERT INTO "plans" VALUES(3,'plan-d818baf6d9ab3510','rollout','start_firmware_rollout','{"device_ids": ["board-1"], "version": "4.3.0"}','f80ce6ab5f64676a37ec73e42471cc0cf7a94fac8dc59f3cdc1d64cd7ef3629e','applied','local engineer','{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','mcp',NULL,NULL,NULL,'firmware 4.3.0 83440fa4',NULL,'[["board-1", "new-york"]]','191f55d6acbfc92dec29c447b52f9dc3ea35435a7a8093ecf630ad2ccb0d4716','{"devices": {"waves": [["board-1"]], "up_to_date": [], "cannot": {}, "firmware": {"board-1": "4.2.0"}, "unhealthy": [], "downgrades": [], "in_doubt": []}, "catalogue_entry": "0324aeaceb032a7df1af368366f4f075443d6d7029e38d2386a0288a734fc4e7", "what_it_waits_for": {"in_call": "wait", "call_unknown": "wait", "outside_window": "wait"}, "pace": [3, 3]}','Update 1 device to 4.3.0, until Sat 26 Dec 12:25 EST: the canary board-1.','Update 1 device to 4.3.0, until Sat 26 Dec 12:25 EST: the canary board-1.
Each device restarts, at most 3 at a time per site. A room waits if it is in a call, or if its call state is unknown, or if its maintenance window is closed. It halts if the canary fails, or after 3 failures. There is no rollback. A change that waits advances only while a Banksman server runs.
Start this rollout?','4.2.0','4.3.0',1,'chat',1,1.79821954526005148887e+09,'{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','chat',1.79821954525656104093e+09,1.79822014525656104092e+09,1.79830594524707984929e+09,1.79821954531456184387e+09,1.79821961031456184392e+09,1.79821954531456184387e+09,NULL,1,NULL,'{"rollout_id": "rollout-e9df7ef37a1d01e0"}');
INSERT INTO "plans" VALUES(4,'plan-370e24a6c2dfb5a1','rollout_step','start_firmware_rollout','{"device_id": "board-1", "version": "4.3.0"}','e2acc54189d482678505d3b5cf1261b39b3e6fa583e249e07be1c4696b865014','applied','local engineer','{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','mcp',NULL,NULL,'plan-d818baf6d9ab3510','board-1','board-1','[["board-1", "new-york"]]','191f55d6acbfc92dec29c447b52f9dc3ea35435a7a8093ecf630ad2ccb0d4716','{"firmware": "4.2.0", "catalogue_entry": "0324aeaceb032a7df1af368366f4f075443d6d7029e38d2386a0288a734fc4e7", "what_it_waits_for": {"in_call": "wait", "call_unknown": "wait", "outside_window": "wait"}}','Update board-1 to 4.3.0.','Update board-1 to 4.3.0.','4.2.0','4.3.0',0,'chat',0,NULL,'{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','rollout',1.79821954538791751857e+09,1.79830594524707984929e+09,1.79830594524707984929e+09,1.7982195453964371681e+09,1.79821958239643716814e+09,1.79821954540332055094e+09,NULL,1,'It is back, healthy and on 4.3.0.',NULL);
INSERT INTO "plans" VALUES(5,'plan-9a47fd53076dcf09','device','reboot_device','{"device_id": "lobby-3", "when": "now"}','9c63804436e583429b3c2801b0c5d8bc5beb76070d4343f3f479834bf7fa84d7','declined','local engineer','{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','mcp',NULL,'INC42',NULL,'lobby-3','lobby-3','[["lobby-3", "new-york"]]','a6fd5d2d18a847bc440d0692adcde1093a5880a0b167f84ad4ed871fd91d86bd','{"firmware": "4.2.0", "paired_devices": 0, "call_state": "no", "uptime": 518404.511, "last_reboot": null}','Reboot lobby-3.','lobby-3 is not in a call. Reboot lobby-3?','running','down for a few minutes',1,'chat',1,1.7982195468170375824e+09,NULL,'chat',1.79821954681312680237e+09,1.7982201468131268024e+09,NULL,NULL,NULL,1.79821954686702609061e+09,'engineer said no.',0,NULL,NULL);
CREATE TABLE poll_sources (
	"key" TEXT NOT NULL, 
	due_at DOUBLE NOT NULL, 
	listed_at DOUBLE, 
	problem TEXT, 
	message TEXT, 
	problem_since DOUBLE, 
	seq BIGINT NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "poll_sources" VALUES('ae783b6b1601a4cf6ba1308b',1.79821954917586421967e+09,1.79821954411109471323e+09,NULL,NULL,NULL,3);
CREATE TABLE port_cuts (
	plan_id TEXT NOT NULL, 
	device TEXT NOT NULL, 
	port TEXT NOT NULL, 
	due_at DOUBLE NOT NULL, 
	restored_at DOUBLE, 
	PRIMARY KEY (plan_id)
);
CREATE TABLE rejected_logins (
	login TEXT NOT NULL, 
	times INTEGER NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY (login)
);
CREATE TABLE rollout_steps (
	rollout_id TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	device TEXT NOT NULL, 
	room TEXT NOT NULL, 
	site TEXT, 
	endpoint TEXT NOT NULL, 
	wave INTEGER, 
	state TEXT NOT NULL, 
	detail TEXT, 
	firmware TEXT, 
	plan_id TEXT, 
	look_at DOUBLE NOT NULL, 
	sent_at DOUBLE, 
	give_up_at DOUBLE, 
	back_at DOUBLE, 
	failed_before BOOLEAN NOT NULL, 
	PRIMARY KEY (rollout_id, position)
);
INSERT INTO "rollout_steps" VALUES('rollout-e9df7ef37a1d01e0',0,'board-1','board-1','new-york','191f55d6acbfc92dec29c447b52f9dc3ea35435a7a8093ecf630ad2ccb0d4716',0,'done','It is back, healthy and on 4.3.0.','4.3.0','plan-370e24a6c2dfb5a1',1.79821956647141575815e+09,1.7982195453964371681e+09,1.79822224539643716811e+09,NULL,0);
CREATE TABLE rollouts (
	id TEXT NOT NULL, 
	plan_id TEXT NOT NULL, 
	state TEXT NOT NULL, 
	detail TEXT, 
	requester JSON NOT NULL, 
	client TEXT NOT NULL, 
	ticket TEXT, 
	approval TEXT NOT NULL, 
	approver JSON, 
	places JSON NOT NULL, 
	version TEXT NOT NULL, 
	package TEXT NOT NULL, 
	patience JSON NOT NULL, 
	per_site INTEGER NOT NULL, 
	halt_after INTEGER NOT NULL, 
	created_at DOUBLE NOT NULL, 
	deadline DOUBLE NOT NULL, 
	finished_at DOUBLE, 
	PRIMARY KEY (id), 
	UNIQUE (plan_id)
);
INSERT INTO "rollouts" VALUES('rollout-e9df7ef37a1d01e0','plan-d818baf6d9ab3510','completed',NULL,'{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','mcp',NULL,'chat','{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','[["board-1", "new-york"]]','4.3.0','0324aeaceb032a7df1af368366f4f075443d6d7029e38d2386a0288a734fc4e7','{"in_call": "wait", "call_unknown": "wait", "outside_window": "wait"}',3,3,1.79821954531456184387e+09,1.79830594524707984929e+09,1.79821954648066186909e+09);
CREATE TABLE seen (
	person TEXT NOT NULL, 
	client TEXT NOT NULL, 
	label TEXT NOT NULL, 
	source TEXT NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (person, client, label, source)
);
INSERT INTO "seen" VALUES('local engineer','mcp','private','set_volume',1.79821954429109334945e+09);
INSERT INTO "seen" VALUES('local engineer','mcp','untrusted','desk_get_ticket',1.79821954511843061443e+09);
INSERT INTO "seen" VALUES('local engineer','mcp','untrusted','desk_post_message',1.79821954519411277765e+09);
INSERT INTO "seen" VALUES('local engineer','mcp','private','desk_post_message',1.79821954519411277765e+09);
INSERT INTO "seen" VALUES('local engineer','mcp','private','start_firmware_rollout',1.79821954526267409326e+09);
INSERT INTO "seen" VALUES('local engineer','mcp','private','get_rollout_status',1.798219546742985487e+09);
INSERT INTO "seen" VALUES('local engineer','mcp','private','reboot_device',1.79821954681986069675e+09);
INSERT INTO "seen" VALUES('local engineer','mcp','private','list_plans',1798219546.92531);
CREATE TABLE sightings (
	source TEXT NOT NULL, 
	remote_id TEXT NOT NULL, 
	listing TEXT NOT NULL, 
	reading TEXT NOT NULL, 
	seq BIGINT NOT NULL, 
	PRIMARY KEY (source, remote_id)
);
INSERT INTO "sightings" VALUES('ae783b6b1601a4cf6ba1308b','huddle-2','{"remote_id":"huddle-2","name":"huddle-2","location":"LON-01","room":"huddle-2","serial":"SIM0000001","model":"Sim Bar"}','{"health":"degraded","in_call":"yes","model":"Sim Bar","firmware":"4.2.0","serial":"SIM0000001","upstream":"lon-01-sw1","faults":[{"code":"usb_overcurrent","message":"USB port 2 was switched off: over-current."}],"since":1798219544.1110947,"read_at":1798219544.1110947,"comes_with_listing":true}',1);
INSERT INTO "sightings" VALUES('ae783b6b1601a4cf6ba1308b','lobby-3','{"remote_id":"lobby-3","name":"lobby-3","location":"NYC-01","room":"lobby-3","serial":"SIM0000003","model":"Sim Panel"}','{"health":"ok","in_call":"no","model":"Sim Panel","firmware":"4.2.0","serial":"SIM0000003","upstream":"nyc-01-sw1","since":1798219544.1110947,"read_at":1798219544.1110947,"comes_with_listing":true}',1);
INSERT INTO "sightings" VALUES('ae783b6b1601a4cf6ba1308b','board-1','{"remote_id":"board-1","name":"board-1","location":"NYC-01","room":"board-1","serial":"SIM0000002","model":"Sim Bar"}','{"health":"ok","in_call":"no","model":"Sim Bar","firmware":"4.3.0","serial":"SIM0000002","upstream":"nyc-01-sw1","since":1798219544.1110947,"read_at":1798219546.4742885,"comes_with_listing":true}',2);
CREATE TABLE tokens (
	name TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	owner JSON NOT NULL, 
	scopes JSON NOT NULL, 
	created_at DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	revoked_at DOUBLE, 
	PRIMARY KEY (name), 
	UNIQUE (hash)
);
INSERT INTO "tokens" VALUES('pinned','b9c17bee27a201de6a92f404f4c646b60d58743816bfdb74fd0353a859c950e6','{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','["devices:read", "devices:write"]',1.79821954392452168459e+09,1.8059955439245216846e+09,NULL);
CREATE INDEX ix_audit_at ON audit (at);
CREATE INDEX ix_audit_device ON audit (device, seq) WHERE device IS NOT NULL;
CREATE INDEX ix_audit_plan_id ON audit (plan_id, seq) WHERE plan_id IS NOT NULL;
CREATE INDEX ix_audit_room ON audit (room, seq) WHERE room IS NOT NULL;
CREATE INDEX ix_audit_ticket ON audit (ticket, seq) WHERE ticket IS NOT NULL;
CREATE INDEX ix_health_changes_at ON health_changes (at);
CREATE INDEX ix_notifications_at ON notifications (at);
CREATE INDEX ix_plans_asked_at ON plans (asked_at);
CREATE INDEX ix_plans_claimed_at ON plans (claimed_at);
CREATE INDEX ix_plans_digest ON plans (digest);
CREATE INDEX ix_plans_parent_id ON plans (parent_id);
CREATE INDEX ix_plans_state ON plans (state);
CREATE INDEX ix_plans_target ON plans (target, claimed_at);
CREATE INDEX ix_poll_sources_seq ON poll_sources (seq);
CREATE INDEX ix_rollout_steps_plan_id ON rollout_steps (plan_id);
CREATE INDEX ix_rollout_steps_state ON rollout_steps (state);
CREATE INDEX ix_rollouts_finished_at ON rollouts (finished_at);
CREATE INDEX ix_sightings_seq ON sightings (seq);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('events',23);
COMMIT;
