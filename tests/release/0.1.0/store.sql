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
INSERT INTO "audit" VALUES(1,'2026-12-25T17:32:12.819Z','admin','local','root','root',NULL,'terminal','token create','pinned for engineer: devices:read devices:write',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'f456f0e6','d2da25bf95ebee231c64b89e9083ce482dd237ab0061842c71abe980597991cf');
INSERT INTO "audit" VALUES(2,'2026-12-25T17:32:13.201Z','plan','local','engineer','engineer','pinned','mcp','set_volume','Set the volume of board-1 from 50 to 40.','board-1','board-1','new-york','plan-bbcc67a29313060b','planned',NULL,NULL,NULL,NULL,NULL,'f456f0e6','bd17734ae26ddfe64eb6f0f81f4b40281b619d9cde8e1aab9899c7768a15f567');
INSERT INTO "audit" VALUES(3,'2026-12-25T17:32:13.217Z','plan','local','engineer','engineer','pinned','mcp','set_volume','Set the volume of board-1 from 50 to 40.','board-1','board-1','new-york','plan-bbcc67a29313060b','approved',NULL,NULL,'waived',NULL,NULL,'f456f0e6','cd9d36f62bfdd834e9b558f3b018d89dc9d08ee1efc43fca7bea124dcee2ea7d');
INSERT INTO "audit" VALUES(4,'2026-12-25T17:32:13.239Z','plan','local','engineer','engineer','pinned','mcp','set_volume','Set the volume of board-1 from 50 to 40.','board-1','board-1','new-york','plan-bbcc67a29313060b','sending',NULL,NULL,'waived',NULL,NULL,'f456f0e6','66ae49752bc19b71ab75608b66afb1cbdb1abe6e8698fc2b47a935091c4fad54');
INSERT INTO "audit" VALUES(5,'2026-12-25T17:32:13.251Z','plan','local','engineer','engineer','pinned','mcp','set_volume','Set the volume of board-1 from 50 to 40.','board-1','board-1','new-york','plan-bbcc67a29313060b','applied',NULL,NULL,'waived',NULL,'applied','f456f0e6','f1e10cca7460a28dffd614e92b6f44d9a640decfb9d85ad368d226b202ae1d8e');
INSERT INTO "audit" VALUES(6,'2026-12-25T17:32:13.262Z','plan','local','engineer','engineer','pinned','mcp','set_volume','Set the volume of board-1 from 50 to 40.','board-1','board-1','new-york','plan-bbcc67a29313060b','verified','The volume is 40.',NULL,'waived',NULL,'applied','f456f0e6','f10b2d3f750584b517202e836f8a980ba66896e223ce96cb30b37c9adccc909c');
INSERT INTO "audit" VALUES(7,'2026-12-25T17:32:13.273Z','tool','local','engineer','engineer','pinned','mcp','set_volume','{"device_id": "board-1", "level": 40, "dry_run": false}','board-1','board-1','new-york','plan-bbcc67a29313060b','allowed',NULL,NULL,'waived',NULL,'applied','f456f0e6','a0c5f4ca5f0304cf76d835a8b1142d8b4dd8266eb7b9ca1c349cc2950e5f4eee');
INSERT INTO "audit" VALUES(8,'2026-12-25T17:32:14.371Z','tool','local','engineer','engineer','pinned','mcp','desk_get_ticket','{"ticket_id": "4711"}',NULL,NULL,NULL,NULL,'allowed','rule 1',NULL,NULL,NULL,NULL,'f456f0e6','9ceb43674f54e00f591d80923c8a5ad512ad043ef8938586673dabe8c101e419');
INSERT INTO "audit" VALUES(9,'2026-12-25T17:32:14.378Z','plan','local','engineer','engineer','pinned','mcp','desk_post_message','Call post_message on the server desk with {"channel": "#av", "text": "On it."}',NULL,NULL,NULL,'plan-50ccb13b83098a40','planned',NULL,NULL,NULL,NULL,NULL,'f456f0e6','544e8abd5a3d4d86f4b256044e6ab114c8a7d271c71e159f18e1f6157033ab76');
INSERT INTO "audit" VALUES(10,'2026-12-25T17:32:14.380Z','plan','local','engineer','engineer','pinned','mcp','desk_post_message','Call post_message on the server desk with {"channel": "#av", "text": "On it."}',NULL,NULL,NULL,'plan-50ccb13b83098a40','awaiting_approval',NULL,NULL,NULL,NULL,NULL,'f456f0e6','0a6417c747826213f256232043fe412e2a557bf4bd916002e5b8546b52e4cff1');
INSERT INTO "audit" VALUES(11,'2026-12-25T17:32:14.384Z','tool','local','engineer','engineer','pinned','mcp','desk_post_message','{"channel": "#av", "text": "On it."}',NULL,NULL,NULL,'plan-50ccb13b83098a40','allowed','No rule allows this call.',NULL,NULL,NULL,'awaiting_approval','f456f0e6','c9654aa29cd85a8ec14a6e3ad81d2a4ea909c182c0dbddd5414a5e266cc1f936');
INSERT INTO "audit" VALUES(12,'2026-12-25T17:32:14.441Z','plan','local','engineer','engineer','pinned','mcp','desk_post_message','Call post_message on the server desk with {"channel": "#av", "text": "On it."}',NULL,NULL,NULL,'plan-50ccb13b83098a40','approved',NULL,'engineer','chat',NULL,NULL,'f456f0e6','e88159aa7a6fa1e907dea6efc32b6cc8293288a71c43318ca0ea77fc2c873ad0');
INSERT INTO "audit" VALUES(13,'2026-12-25T17:32:14.448Z','plan','local','engineer','engineer','pinned','mcp','desk_post_message','Call post_message on the server desk with {"channel": "#av", "text": "On it."}',NULL,NULL,NULL,'plan-50ccb13b83098a40','sending',NULL,'engineer','chat',NULL,NULL,'f456f0e6','bb6df059383724ac88e2764eaa4c527e612d85028136b888b9e0fa5c4b915141');
INSERT INTO "audit" VALUES(14,'2026-12-25T17:32:14.463Z','plan','local','engineer','engineer','pinned','mcp','desk_post_message','Call post_message on the server desk with {"channel": "#av", "text": "On it."}',NULL,NULL,NULL,'plan-50ccb13b83098a40','applied',NULL,'engineer','chat',NULL,'applied','f456f0e6','376fa4e91e7c75443509350874c3ed8a25d37743b0974a658d036e3bf6c2ccdf');
INSERT INTO "audit" VALUES(15,'2026-12-25T17:32:14.471Z','tool','local','engineer','engineer','pinned','mcp','desk_post_message','{"channel": "#av", "text": "On it."}',NULL,NULL,NULL,'plan-50ccb13b83098a40','allowed',NULL,'engineer','chat',NULL,'applied','f456f0e6','a21c6cd680e43ccb718c8473ef7961a35db9cf91d58060c71749a79374fd760a');
INSERT INTO "audit" VALUES(16,'2026-12-25T17:32:14.528Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update 1 device to 4.3.0, until Sat 26 Dec 12:32 EST: the canary board-1.',NULL,NULL,'new-york','plan-680641aa1f4ac11e','planned',NULL,NULL,NULL,NULL,NULL,'f456f0e6','0f3779e3934a2d9d89a23c8b273ce669b8229f98fd106253776161c4c03a6ee4');
INSERT INTO "audit" VALUES(17,'2026-12-25T17:32:14.538Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update 1 device to 4.3.0, until Sat 26 Dec 12:32 EST: the canary board-1.',NULL,NULL,'new-york','plan-680641aa1f4ac11e','awaiting_approval',NULL,NULL,NULL,NULL,NULL,'f456f0e6','6b311dcbc3b40550e64803307d38c077ed2ca2466dff574184059453b952f512');
INSERT INTO "audit" VALUES(18,'2026-12-25T17:32:14.556Z','tool','local','engineer','engineer','pinned','mcp','start_firmware_rollout','{"device_ids": ["board-1"], "version": "4.3.0", "dry_run": false}',NULL,NULL,NULL,'plan-680641aa1f4ac11e','allowed',NULL,NULL,NULL,NULL,'awaiting_approval','f456f0e6','2f81c03956d4c6205b52536a3f8ca1fab182aecbe7864f6203d430b18d59975e');
INSERT INTO "audit" VALUES(19,'2026-12-25T17:32:14.611Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update 1 device to 4.3.0, until Sat 26 Dec 12:32 EST: the canary board-1.',NULL,NULL,'new-york','plan-680641aa1f4ac11e','approved',NULL,'engineer','chat',NULL,NULL,'f456f0e6','1839edf5edae7238394bfb02853b5a070ea7088028c99b875ad35c4aa3822254');
INSERT INTO "audit" VALUES(20,'2026-12-25T17:32:14.621Z','rollout','local','engineer','engineer','pinned','mcp','start_firmware_rollout','rollout-9b09a7106be7ba8a to 4.3.0',NULL,NULL,'new-york','plan-680641aa1f4ac11e','running',NULL,NULL,NULL,NULL,NULL,'f456f0e6','37263a8a75ac90f659289b9600b61d70ea3e5b1d217397d62b690998373a34a6');
INSERT INTO "audit" VALUES(21,'2026-12-25T17:32:14.621Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update 1 device to 4.3.0, until Sat 26 Dec 12:32 EST: the canary board-1.',NULL,NULL,'new-york','plan-680641aa1f4ac11e','sending',NULL,'engineer','chat',NULL,NULL,'f456f0e6','ebfdfc93d4b67d104e1c2581106f7a33a65287ba90ff884a6ffb22e4ba1a3432');
INSERT INTO "audit" VALUES(22,'2026-12-25T17:32:14.621Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update 1 device to 4.3.0, until Sat 26 Dec 12:32 EST: the canary board-1.',NULL,NULL,'new-york','plan-680641aa1f4ac11e','applied',NULL,'engineer','chat',NULL,'applied','f456f0e6','0c4031f24394a535fb39e44f69ae437b97bd873ebab9624666c726ab9f53cb5a');
INSERT INTO "audit" VALUES(23,'2026-12-25T17:32:14.629Z','tool','local','engineer','engineer','pinned','mcp','start_firmware_rollout','{"device_ids": ["board-1"], "version": "4.3.0", "dry_run": false}',NULL,NULL,NULL,'plan-680641aa1f4ac11e','allowed',NULL,'engineer','chat',NULL,'applied','f456f0e6','89a3695a35b457d9a538e02dd8900b80fc337c4727b7dd0a8f8d4c97d1152b78');
INSERT INTO "audit" VALUES(24,'2026-12-25T17:32:14.705Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update board-1 to 4.3.0.','board-1','board-1','new-york','plan-1338886f2915f771','planned',NULL,NULL,NULL,NULL,NULL,'f456f0e6','b0e97df3cd5a6db9be1a571aab0a9461da48c10d19b89eb77ce3edf7a91e0cd6');
INSERT INTO "audit" VALUES(25,'2026-12-25T17:32:14.705Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update board-1 to 4.3.0.','board-1','board-1','new-york','plan-1338886f2915f771','approved','Under the approval of plan-680641aa1f4ac11e.','engineer','rollout',NULL,NULL,'f456f0e6','f199c8e57c4187369a06e933b275c4b3ed1936d9da3ab5e6f8cc68b874448cc6');
INSERT INTO "audit" VALUES(26,'2026-12-25T17:32:14.719Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update board-1 to 4.3.0.','board-1','board-1','new-york','plan-1338886f2915f771','sending',NULL,'engineer','rollout',NULL,NULL,'f456f0e6','962c337da48416c2ca341e9d9b3cab6375ae1658a9489af2431e68dd06cbf4c5');
INSERT INTO "audit" VALUES(27,'2026-12-25T17:32:14.729Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update board-1 to 4.3.0.','board-1','board-1','new-york','plan-1338886f2915f771','applied',NULL,'engineer','rollout',NULL,'applied','f456f0e6','2d8fa12fcdc5e14440573edde9ea2a0c641bc7c4660d27dabb6d06654105720f');
INSERT INTO "audit" VALUES(28,'2026-12-25T17:32:15.810Z','plan','local','engineer','engineer','pinned','mcp','start_firmware_rollout','Update board-1 to 4.3.0.','board-1','board-1','new-york','plan-1338886f2915f771','verified','It is back, healthy and on 4.3.0.','engineer','rollout',NULL,'applied','f456f0e6','96ce3bb38714df2c7fb90735b78066ab3d399369d5cc074d51351003535fe2f4');
INSERT INTO "audit" VALUES(29,'2026-12-25T17:32:15.810Z','rollout','local','engineer','engineer','pinned','mcp','start_firmware_rollout','rollout-9b09a7106be7ba8a to 4.3.0','board-1','board-1','new-york','plan-1338886f2915f771','done','It is back, healthy and on 4.3.0.',NULL,NULL,NULL,NULL,'f456f0e6','a8272dcaa6178c1f21f58d46df671af1c23d3a272aced733daf48429c67f3eec');
INSERT INTO "audit" VALUES(30,'2026-12-25T17:32:15.810Z','rollout','local','engineer','engineer','pinned','mcp','start_firmware_rollout','rollout-9b09a7106be7ba8a to 4.3.0',NULL,NULL,'new-york','plan-680641aa1f4ac11e','completed',NULL,NULL,NULL,NULL,NULL,'f456f0e6','60b6a132c25f38899006cf4dc5ffba3c7f35f8dec9865b56c8c825dc4e8d8faa');
INSERT INTO "audit" VALUES(31,'2026-12-25T17:32:16.081Z','tool','local','engineer','engineer','pinned','mcp','get_rollout_status','{"rollout_id": "rollout-9b09a7106be7ba8a", "wait_seconds": 50}',NULL,NULL,NULL,'plan-680641aa1f4ac11e','allowed',NULL,NULL,NULL,NULL,NULL,'f456f0e6','a0229d268653840a7cd56f6b4fbf889844be0a5e7f8f25826eec85bae50a5bcf');
INSERT INTO "audit" VALUES(32,'2026-12-25T17:32:16.148Z','plan','local','engineer','engineer','pinned','mcp','reboot_device','Reboot lobby-3.','lobby-3','lobby-3','new-york','plan-4c04e179bf9aba94','planned',NULL,NULL,NULL,'INC42',NULL,'f456f0e6','4e77202cc1da695eefd540ffab9aff622d1726b6bc1217aaaf16b909716afc52');
INSERT INTO "audit" VALUES(33,'2026-12-25T17:32:16.154Z','plan','local','engineer','engineer','pinned','mcp','reboot_device','Reboot lobby-3.','lobby-3','lobby-3','new-york','plan-4c04e179bf9aba94','awaiting_approval',NULL,NULL,NULL,'INC42',NULL,'f456f0e6','7777425b27806054b7c8aef3c538fec1e3c86009b48a664e75bd43882d22b4f9');
INSERT INTO "audit" VALUES(34,'2026-12-25T17:32:16.159Z','tool','local','engineer','engineer','pinned','mcp','reboot_device','{"device_id": "lobby-3", "ticket": "INC42", "dry_run": false}','lobby-3','lobby-3','new-york','plan-4c04e179bf9aba94','allowed',NULL,NULL,NULL,'INC42','awaiting_approval','f456f0e6','3438658b50e1ae50d28257b19a753fe920cd9947816a7f45ba6b06ea91658a9b');
INSERT INTO "audit" VALUES(35,'2026-12-25T17:32:16.206Z','plan','local','engineer','engineer','pinned','mcp','reboot_device','Reboot lobby-3.','lobby-3','lobby-3','new-york','plan-4c04e179bf9aba94','declined','engineer said no.',NULL,'chat','INC42',NULL,'f456f0e6','9e4c96bbb486adf053d39617780cc7b6f87dc9f906a16bd56361ff739f67536b');
INSERT INTO "audit" VALUES(36,'2026-12-25T17:32:16.210Z','tool','local','engineer','engineer','pinned','mcp','reboot_device','{"device_id": "lobby-3", "ticket": "INC42", "dry_run": false}','lobby-3','lobby-3','new-york','plan-4c04e179bf9aba94','allowed',NULL,NULL,'chat','INC42','declined','f456f0e6','899d3216db42789e5e69c4235e6708b1f0dec741ddd30d1bcbc123c91e931776');
INSERT INTO "audit" VALUES(37,'2026-12-25T17:32:16.266Z','tool','local','engineer','engineer','pinned','mcp','list_plans',NULL,NULL,NULL,NULL,NULL,'allowed',NULL,NULL,NULL,NULL,NULL,'f456f0e6','5b476d191c545c0a40dee778b65ef900a0471ce81ed0e2aceda1957c23a3806b');
INSERT INTO "audit" VALUES(38,'2026-12-25T17:32:16.823Z','plan','https://id.example.com','engineer','Ingénieur 会議',NULL,NULL,'set_volume','Set the volume.','huddle-2','huddle-2','london','plan-4774f4b3d0841064','planned',NULL,NULL,NULL,NULL,NULL,'f456f0e6','5a033bee3fda296fc7eed710ad13d0d8576832b36f3e79a5c9eff4fcd77a60bd');
INSERT INTO "audit" VALUES(39,'2026-12-25T17:32:16.823Z','plan','https://id.example.com','engineer','Ingénieur 会議',NULL,NULL,'set_volume','Set the volume.','huddle-2','huddle-2','london','plan-4774f4b3d0841064','approved',NULL,'lead','console',NULL,NULL,'f456f0e6','139282a0ea6c2d2edfc92b42b8fcad70143ffe024c04cabf7ace101b019f0335');
INSERT INTO "audit" VALUES(40,'2026-12-25T17:32:16.823Z','rollout','https://id.example.com','engineer','Ingénieur 会議',NULL,'terminal','start_firmware_rollout','rollout-1 to 4.3.0',NULL,NULL,'london','plan-1','running',NULL,NULL,NULL,NULL,NULL,'f456f0e6','a76c7ed895a5c20edc66635de9efaf73efcad70680b3f57de5c1f124312513b8');
INSERT INTO "audit" VALUES(41,'2026-12-25T17:32:16.823Z','rollout','https://id.example.com','engineer','Ingénieur 会議',NULL,'terminal','start_firmware_rollout','rollout-1 to 4.3.0',NULL,NULL,'london','plan-1','stopped','Ingénieur 会議 froze all writes.',NULL,NULL,NULL,NULL,'f456f0e6','4a12aeac1f12293d6c0a664cd912c761d32a3bff7b1c1db07a68da87490dc069');
INSERT INTO "audit" VALUES(42,'2026-12-25T17:32:16.823Z','admin','https://id.example.com','engineer','Ingénieur 会議',NULL,'terminal','freeze',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'f456f0e6','3138bd51660bfc1d5386e609f8ea76996abf77998f1d697fc2e84049b9aa62f4');
CREATE TABLE consents (
	person TEXT NOT NULL, 
	server TEXT NOT NULL, 
	client TEXT NOT NULL, 
	asked_at DOUBLE NOT NULL, 
	given_at DOUBLE, 
	PRIMARY KEY (person, server, client)
);
INSERT INTO "consents" VALUES('https://id.example.com engineer','tickets','client',1.79821993682393789287e+09,NULL);
CREATE TABLE console_sessions (
	hash TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	person JSON NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	PRIMARY KEY (hash)
);
INSERT INTO "console_sessions" VALUES('845fd0a9e13da3fe61eeb118621639f6122366db7a19784e2d5cd74c30013a4b','session','{"issuer": "https://id.example.com", "subject": "engineer", "name": "Ing\u00e9nieur \u4f1a\u8b70", "groups": ["av-london"], "token": null, "role": null}',1.79821999682393789295e+09);
CREATE TABLE events (
	seq INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at DOUBLE NOT NULL, 
	topic TEXT NOT NULL, 
	data JSON NOT NULL
);
INSERT INTO "events" VALUES(1,1.7982199332175750733e+09,'plan','{"id": "plan-bbcc67a29313060b", "state": "approved", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(2,1.79821993323975110054e+09,'plan','{"id": "plan-bbcc67a29313060b", "state": "sending", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(3,1.79821993325170540814e+09,'plan','{"id": "plan-bbcc67a29313060b", "state": "applied", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(4,1.79821993326267075535e+09,'plan','{"id": "plan-bbcc67a29313060b", "state": "applied", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(5,1.79821993438074946404e+09,'plan','{"id": "plan-50ccb13b83098a40", "state": "awaiting_approval", "room": null, "device": null}');
INSERT INTO "events" VALUES(6,1.79821993444132947927e+09,'plan','{"id": "plan-50ccb13b83098a40", "state": "approved", "room": null, "device": null}');
INSERT INTO "events" VALUES(7,1.79821993444834399224e+09,'plan','{"id": "plan-50ccb13b83098a40", "state": "sending", "room": null, "device": null}');
INSERT INTO "events" VALUES(8,1.79821993446318793299e+09,'plan','{"id": "plan-50ccb13b83098a40", "state": "applied", "room": null, "device": null}');
INSERT INTO "events" VALUES(9,1.79821993453886651995e+09,'plan','{"id": "plan-680641aa1f4ac11e", "state": "awaiting_approval", "room": null, "device": null}');
INSERT INTO "events" VALUES(10,1.79821993461193609239e+09,'plan','{"id": "plan-680641aa1f4ac11e", "state": "approved", "room": null, "device": null}');
INSERT INTO "events" VALUES(11,1.79821993462175798417e+09,'rollout','{"id": "rollout-9b09a7106be7ba8a", "state": "running"}');
INSERT INTO "events" VALUES(12,1.79821993462175798417e+09,'plan','{"id": "plan-680641aa1f4ac11e", "state": "sending", "room": null, "device": null}');
INSERT INTO "events" VALUES(13,1.79821993462175798417e+09,'plan','{"id": "plan-680641aa1f4ac11e", "state": "applied", "room": null, "device": null}');
INSERT INTO "events" VALUES(14,1.79821993470559310908e+09,'plan','{"id": "plan-1338886f2915f771", "state": "approved", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(15,1.79821993471988463399e+09,'rollout_step','{"id": "rollout-9b09a7106be7ba8a", "state": "updating", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(16,1.79821993471988463399e+09,'plan','{"id": "plan-1338886f2915f771", "state": "sending", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(17,1.79821993472991251941e+09,'plan','{"id": "plan-1338886f2915f771", "state": "applied", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(18,1.79821993473474526408e+09,'rollout_step','{"id": "rollout-9b09a7106be7ba8a", "state": "updating", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(19,1.79821993581059455871e+09,'plan','{"id": "plan-1338886f2915f771", "state": "applied", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(20,1.79821993581059455871e+09,'rollout_step','{"id": "rollout-9b09a7106be7ba8a", "state": "done", "room": "board-1", "device": "board-1"}');
INSERT INTO "events" VALUES(21,1.79821993581059455871e+09,'rollout','{"id": "rollout-9b09a7106be7ba8a", "state": "completed"}');
INSERT INTO "events" VALUES(22,1.79821993615455985073e+09,'plan','{"id": "plan-4c04e179bf9aba94", "state": "awaiting_approval", "room": "lobby-3", "device": "lobby-3"}');
INSERT INTO "events" VALUES(23,1.7982199362068741321e+09,'plan','{"id": "plan-4c04e179bf9aba94", "state": "declined", "room": "lobby-3", "device": "lobby-3"}');
INSERT INTO "events" VALUES(24,1.79821993682393789287e+09,'plan','{"id": "plan-4774f4b3d0841064", "state": "approved", "room": "huddle-2", "device": "huddle-2"}');
INSERT INTO "events" VALUES(25,1.79821993682393789287e+09,'rollout','{"id": "rollout-1", "state": "running"}');
INSERT INTO "events" VALUES(26,1.79821993682393789287e+09,'rollout_step','{"id": "rollout-1", "state": "skipped", "room": "room-0", "device": "bar-0"}');
INSERT INTO "events" VALUES(27,1.79821993682393789287e+09,'rollout_step','{"id": "rollout-1", "state": "skipped", "room": "room-1", "device": "bar-1"}');
INSERT INTO "events" VALUES(28,1.79821993682393789287e+09,'rollout_step','{"id": "rollout-1", "state": "skipped", "room": "room-2", "device": "bar-2"}');
INSERT INTO "events" VALUES(29,1.79821993682393789287e+09,'rollout','{"id": "rollout-1", "state": "stopped"}');
INSERT INTO "events" VALUES(30,1.79821993682393789287e+09,'freeze','{"frozen": true, "who": "Ing\u00e9nieur \u4f1a\u8b70"}');
CREATE TABLE freezes (
	since DOUBLE NOT NULL, 
	who TEXT NOT NULL, 
	reason TEXT, 
	PRIMARY KEY (since)
);
INSERT INTO "freezes" VALUES(1.79821993682393789287e+09,'Ingénieur 会議',NULL);
CREATE TABLE grants (
	"key" TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	expires_at DOUBLE, 
	PRIMARY KEY ("key")
);
INSERT INTO "grants" VALUES('grant','hdWbE4CmzDnpIeDlZVzhSzSAvQUNfrpHG4ZBOEDlWiwf',NULL);
CREATE TABLE health_changes (
	id INTEGER NOT NULL, 
	source TEXT NOT NULL, 
	remote_id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	was TEXT, 
	became TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "health_changes" VALUES(1,'52b7816a3006a3029793fb08','huddle-2',1.79821993315185451505e+09,NULL,'fault usb_overcurrent');
INSERT INTO "health_changes" VALUES(2,'fleet','one',1.79821993682393789287e+09,'offline','ok');
CREATE TABLE notifications (
	id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "notifications" VALUES('notification',1.79821993682393789287e+09);
CREATE TABLE personal_keys (
	person TEXT NOT NULL, 
	server TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	saved_at DOUBLE NOT NULL, 
	PRIMARY KEY (person, server)
);
INSERT INTO "personal_keys" VALUES('https://id.example.com engineer','tickets','lU8zgrKMLI0GY02pbj0EGKFGCMeuztVU4XdCNMcS6vwVMS1pqA==',1.79821993682393789287e+09);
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
INSERT INTO "plans" VALUES(1,'plan-bbcc67a29313060b','device','set_volume','{"device_id": "board-1", "level": 40, "during_call": false}','2319b4173b4cecce758f00148fb110a4ed70cc83a78b751c202d0b45e3690631','applied','local engineer','{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','mcp',NULL,NULL,NULL,'board-1','board-1','[["board-1", "new-york"]]','02f4fcbf03313df2507482aea6493305a2e9dc05e9ea6ce3a2f2e1395347aaa5','{"volume": 50, "call_state": "no", "uptime": 432003.376, "last_reboot": null}','Set the volume of board-1 from 50 to 40.','board-1 is not in a call. Set the volume of board-1 from 50 to 40?','volume 50','volume 40',1,'none',0,NULL,NULL,'waived',1.7982199332012870312e+09,1.79822053320128703119e+09,NULL,1.79821993323975110054e+09,1.7982199702397511005e+09,1.79821993325170540814e+09,NULL,1,'The volume is 40.',NULL);
INSERT INTO "plans" VALUES(2,'plan-50ccb13b83098a40','relay','desk_post_message','{"channel": "#av", "text": "On it."}','866f71d1a4323bc24ddd1d0c92a4c2f85e56ba660bef7cd94cbcb96bdda9c8fe','applied','local engineer','{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','mcp',NULL,NULL,NULL,'server desk',NULL,'[]','fd9dd52f7b5604fdb8cb198a48eecfe4ab661c64cb0c140e8946624bb3faaa90','{"definition": "sha256:36f44cc56404ea28142004c0cc8966c64d44ffb2c5b8efb6520aa3ab7d6430ca"}','Call post_message on the server desk with {"channel": "#av", "text": "On it."}','This assistant has seen private data (from set_volume) and untrusted content (from desk_get_ticket), and this call could carry data out.
Call post_message on the server desk?
The assistant wrote these arguments, and Banksman doesn''t vouch for them:
> {
>   "channel": "#av",
>   "text": "On it."
> }',NULL,NULL,0,'chat',1,1.79821993438074946404e+09,'{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','chat',1.79821993437807917592e+09,1.79822053437807917591e+09,NULL,1.79821993444834399224e+09,1.79822054044834399224e+09,1.79821993446318793299e+09,NULL,0,NULL,'{"content": [{"type": "text", "text": "Posted to #av."}], "isError": false}');
INSERT INTO "plans" VALUES(3,'plan-680641aa1f4ac11e','rollout','start_firmware_rollout','{"device_ids": ["board-1"], "version": "4.3.0"}','f80ce6ab5f64676a37ec73e42471cc0cf7a94fac8dc59f3cdc1d64cd7ef3629e','applied','local engineer','{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','mcp',NULL,NULL,NULL,'firmware 4.3.0 83440fa4',NULL,'[["board-1", "new-york"]]','02f4fcbf03313df2507482aea6493305a2e9dc05e9ea6ce3a2f2e1395347aaa5','{"devices": {"waves": [["board-1"]], "up_to_date": [], "cannot": {}, "firmware": {"board-1": "4.2.0"}, "unhealthy": [], "downgrades": [], "in_doubt": []}, "catalogue_entry": "0324aeaceb032a7df1af368366f4f075443d6d7029e38d2386a0288a734fc4e7", "what_it_waits_for": {"in_call": "wait", "call_unknown": "wait", "outside_window": "wait"}, "pace": [3, 3]}','Update 1 device to 4.3.0, until Sat 26 Dec 12:32 EST: the canary board-1.','Update 1 device to 4.3.0, until Sat 26 Dec 12:32 EST: the canary board-1.
Each device restarts, at most 3 at a time per site. A room waits if it is in a call, or if its call state is unknown, or if its maintenance window is closed. It halts if the canary fails, or after 3 failures. There is no rollback. A change that waits advances only while a Banksman server runs.
Start this rollout?','4.2.0','4.3.0',1,'chat',1,1.79821993453886651995e+09,'{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','chat',1.79821993452885627745e+09,1.79822053452885627748e+09,1.79830633452294945721e+09,1.79821993462175798417e+09,1.79821999962175798409e+09,1.79821993462175798417e+09,NULL,1,NULL,'{"rollout_id": "rollout-9b09a7106be7ba8a"}');
INSERT INTO "plans" VALUES(4,'plan-1338886f2915f771','rollout_step','start_firmware_rollout','{"device_id": "board-1", "version": "4.3.0"}','e2acc54189d482678505d3b5cf1261b39b3e6fa583e249e07be1c4696b865014','applied','local engineer','{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','mcp',NULL,NULL,'plan-680641aa1f4ac11e','board-1','board-1','[["board-1", "new-york"]]','02f4fcbf03313df2507482aea6493305a2e9dc05e9ea6ce3a2f2e1395347aaa5','{"firmware": "4.2.0", "catalogue_entry": "0324aeaceb032a7df1af368366f4f075443d6d7029e38d2386a0288a734fc4e7", "what_it_waits_for": {"in_call": "wait", "call_unknown": "wait", "outside_window": "wait"}}','Update board-1 to 4.3.0.','Update board-1 to 4.3.0.','4.2.0','4.3.0',0,'chat',0,NULL,'{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','rollout',1.79821993470559310908e+09,1.79830633452294945721e+09,1.79830633452294945721e+09,1.79821993471988463399e+09,1.79821997171988463403e+09,1.79821993472991251941e+09,NULL,1,'It is back, healthy and on 4.3.0.',NULL);
INSERT INTO "plans" VALUES(5,'plan-4c04e179bf9aba94','device','reboot_device','{"device_id": "lobby-3", "when": "now"}','9c63804436e583429b3c2801b0c5d8bc5beb76070d4343f3f479834bf7fa84d7','declined','local engineer','{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','mcp',NULL,'INC42',NULL,'lobby-3','lobby-3','[["lobby-3", "new-york"]]','d2ca65c1cb4962ad6b120e7a6f29771304f86da560fc8ca3bd232fe4427d0d51','{"firmware": "4.2.0", "paired_devices": 0, "call_state": "no", "uptime": 518406.323, "last_reboot": null}','Reboot lobby-3.','lobby-3 is not in a call. Reboot lobby-3?','running','down for a few minutes',1,'chat',1,1.79821993615455985073e+09,NULL,'chat',1.79821993614826583863e+09,1.79822053614826583866e+09,NULL,NULL,NULL,1.7982199362068741321e+09,'engineer said no.',0,NULL,NULL);
INSERT INTO "plans" VALUES(6,'plan-4774f4b3d0841064','write','set_volume','{"level": 5, "nested": [1.5, null, "\u00e9"]}','digest','approved','https://id.example.com engineer','{"issuer": "https://id.example.com", "subject": "engineer", "name": "Ing\u00e9nieur \u4f1a\u8b70", "groups": ["av-london"], "token": null, "role": null}','',NULL,NULL,NULL,'huddle-2','huddle-2','[["huddle-2", "london"]]','endpoint','{}','Set the volume.','Set the volume?',NULL,NULL,1,'chat',0,NULL,'{"issuer": "https://id.example.com", "subject": "lead", "name": "", "groups": [], "token": null, "role": null}','console',1.79821993682393789287e+09,1.79822053682393789286e+09,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL);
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
INSERT INTO "poll_sources" VALUES('52b7816a3006a3029793fb08',1.79821993818227386478e+09,1.79821993315185451505e+09,NULL,NULL,NULL,3);
INSERT INTO "poll_sources" VALUES('fleet',1.79821994182393789293e+09,NULL,NULL,NULL,NULL,4);
CREATE TABLE port_cuts (
	plan_id TEXT NOT NULL, 
	device TEXT NOT NULL, 
	port TEXT NOT NULL, 
	due_at DOUBLE NOT NULL, 
	restored_at DOUBLE, 
	PRIMARY KEY (plan_id)
);
INSERT INTO "port_cuts" VALUES('plan-1','huddle-2','2',1.79821993682393789287e+09,NULL);
CREATE TABLE rejected_logins (
	login TEXT NOT NULL, 
	times INTEGER NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY (login)
);
INSERT INTO "rejected_logins" VALUES('login',1,1.79822353682393789296e+09);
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
INSERT INTO "rollout_steps" VALUES('rollout-9b09a7106be7ba8a',0,'board-1','board-1','new-york','02f4fcbf03313df2507482aea6493305a2e9dc05e9ea6ce3a2f2e1395347aaa5',0,'done','It is back, healthy and on 4.3.0.','4.3.0','plan-1338886f2915f771',1.79821995580285286901e+09,1.79821993471988463399e+09,1.798222634719884634e+09,NULL,0);
INSERT INTO "rollout_steps" VALUES('rollout-1',0,'bar-0','room-0','london','',0,'skipped','The rollout was stopped first.',NULL,NULL,0.0,NULL,NULL,NULL,0);
INSERT INTO "rollout_steps" VALUES('rollout-1',1,'bar-1','room-1','new-york','',1,'skipped','The rollout was stopped first.',NULL,NULL,0.0,NULL,NULL,NULL,0);
INSERT INTO "rollout_steps" VALUES('rollout-1',2,'bar-2','room-2',NULL,'',2,'skipped','The rollout was stopped first.',NULL,NULL,0.0,NULL,NULL,NULL,0);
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
INSERT INTO "rollouts" VALUES('rollout-9b09a7106be7ba8a','plan-680641aa1f4ac11e','completed',NULL,'{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','mcp',NULL,'chat','{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','[["board-1", "new-york"]]','4.3.0','0324aeaceb032a7df1af368366f4f075443d6d7029e38d2386a0288a734fc4e7','{"in_call": "wait", "call_unknown": "wait", "outside_window": "wait"}',3,3,1.79821993462175798417e+09,1.79830633452294945721e+09,1.79821993581059455871e+09);
INSERT INTO "rollouts" VALUES('rollout-1','plan-1','stopped','Ingénieur 会議 froze all writes.','{"issuer": "https://id.example.com", "subject": "engineer", "name": "Ing\u00e9nieur \u4f1a\u8b70", "groups": ["av-london"], "token": null, "role": null}','terminal',NULL,'console','{"issuer": "https://id.example.com", "subject": "lead", "name": "", "groups": [], "token": null, "role": null}','[["huddle-2", "london"]]','4.3.0','digest','{"in_call": "wait", "call_unknown": "wait", "outside_window": "wait"}',2,2,1.79821993682393789287e+09,1.79822353682393789296e+09,1.79821993682393789287e+09);
CREATE TABLE seen (
	person TEXT NOT NULL, 
	client TEXT NOT NULL, 
	label TEXT NOT NULL, 
	source TEXT NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (person, client, label, source)
);
INSERT INTO "seen" VALUES('local engineer','mcp','private','set_volume',1.79821993327062249184e+09);
INSERT INTO "seen" VALUES('local engineer','mcp','untrusted','desk_get_ticket',1.79821993436523985864e+09);
INSERT INTO "seen" VALUES('local engineer','mcp','private','desk_post_message',1.79821993445485568043e+09);
INSERT INTO "seen" VALUES('local engineer','mcp','untrusted','desk_post_message',1.79821993445485568043e+09);
INSERT INTO "seen" VALUES('local engineer','mcp','private','start_firmware_rollout',1.79821993454951882364e+09);
INSERT INTO "seen" VALUES('local engineer','mcp','private','get_rollout_status',1.79821993607987594605e+09);
INSERT INTO "seen" VALUES('local engineer','mcp','private','reboot_device',1.79821993615817856794e+09);
INSERT INTO "seen" VALUES('local engineer','mcp','private','list_plans',1.79821993626440477373e+09);
INSERT INTO "seen" VALUES('https://id.example.com engineer','client','private','get_logs',1.79821993682393789287e+09);
CREATE TABLE sightings (
	source TEXT NOT NULL, 
	remote_id TEXT NOT NULL, 
	listing TEXT NOT NULL, 
	reading TEXT NOT NULL, 
	seq BIGINT NOT NULL, 
	PRIMARY KEY (source, remote_id)
);
INSERT INTO "sightings" VALUES('52b7816a3006a3029793fb08','huddle-2','{"remote_id":"huddle-2","name":"huddle-2","location":"LON-01","room":"huddle-2","serial":"SIM0000001","model":"Sim Bar"}','{"health":"degraded","in_call":"yes","model":"Sim Bar","firmware":"4.2.0","serial":"SIM0000001","upstream":"lon-01-sw1","faults":[{"code":"usb_overcurrent","message":"USB port 2 was switched off: over-current."}],"since":1798219933.1518545,"read_at":1798219933.1518545,"comes_with_listing":true}',1);
INSERT INTO "sightings" VALUES('52b7816a3006a3029793fb08','lobby-3','{"remote_id":"lobby-3","name":"lobby-3","location":"NYC-01","room":"lobby-3","serial":"SIM0000003","model":"Sim Panel"}','{"health":"ok","in_call":"no","model":"Sim Panel","firmware":"4.2.0","serial":"SIM0000003","upstream":"nyc-01-sw1","since":1798219933.1518545,"read_at":1798219933.1518545,"comes_with_listing":true}',1);
INSERT INTO "sightings" VALUES('52b7816a3006a3029793fb08','board-1','{"remote_id":"board-1","name":"board-1","location":"NYC-01","room":"board-1","serial":"SIM0000002","model":"Sim Bar"}','{"health":"ok","in_call":"no","model":"Sim Bar","firmware":"4.3.0","serial":"SIM0000002","upstream":"nyc-01-sw1","since":1798219933.1518545,"read_at":1798219935.8048258,"comes_with_listing":true}',2);
INSERT INTO "sightings" VALUES('fleet','one','{"remote_id":"one","name":"One"}','{"health":"ok"}',3);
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
INSERT INTO "tokens" VALUES('pinned','7a3a6e93eaca8bb619884ce7d68e8753dc989690196505042d934be605a33851','{"issuer": "local", "subject": "engineer", "name": "", "groups": [], "token": "pinned", "role": null}','["devices:read", "devices:write"]',1.79821993281900191301e+09,1.80599593281900191307e+09,NULL);
INSERT INTO "tokens" VALUES('laptop','2b6983fe23347b82a1523321e93e96ee2c8c5b5a2fc1ce02525084d5812af228','{"issuer": "https://id.example.com", "subject": "engineer", "name": "Ing\u00e9nieur \u4f1a\u8b70", "groups": ["av-london"], "token": null, "role": null}','["devices:read", "devices:write"]',1.79821993682393789287e+09,1.79821999682393789295e+09,NULL);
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
INSERT INTO "sqlite_sequence" VALUES('events',30);
COMMIT;
