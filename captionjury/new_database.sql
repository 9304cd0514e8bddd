-- What the migrations listed at the end make of an empty SQLite database. Later ones are run on top of it,
-- so a new migration needs no change here.
BEGIN IMMEDIATE;
CREATE TABLE "analysis_scoretable" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "criterion" varchar(40) NOT NULL, "revision" bigint NOT NULL, "items_revision" bigint NOT NULL, "vectors_revision" integer unsigned NOT NULL CHECK ("vectors_revision" >= 0), "answered" bool NOT NULL, "format" smallint unsigned NOT NULL CHECK ("format" >= 0), "data" BLOB NOT NULL, "study_id" bigint NOT NULL REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_table_per_criterion" UNIQUE ("study_id", "criterion"));
CREATE INDEX "analysis_scoretable_study_id_a4fe1d63" ON "analysis_scoretable" ("study_id");
CREATE TABLE "analysis_storedreport" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "criterion" varchar(40) NOT NULL, "stamp" varchar(100) NOT NULL, "prefix" varchar(200) NOT NULL, "created_at" datetime NOT NULL, "study_id" bigint NOT NULL REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED, "for_viewers" bool NOT NULL);
CREATE INDEX "analysis_storedreport_study_id_587ef64f" ON "analysis_storedreport" ("study_id");
CREATE TABLE "analysis_summary" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "stamp" varchar(100) NOT NULL, "cutoff" bigint NOT NULL, "people" BLOB NOT NULL, "totals" BLOB NOT NULL, "counted_at" datetime NOT NULL, "seconds" real NOT NULL, "study_id" bigint NOT NULL UNIQUE REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "analysis_tally" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "stamp" varchar(100) NOT NULL, "figures" text NOT NULL CHECK ((JSON_VALID("figures") OR "figures" IS NULL)), "counted_at" datetime NOT NULL, "seconds" real NOT NULL, "study_id" bigint NOT NULL UNIQUE REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "annotation_annotator" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "code" varchar(200) NOT NULL, "name" varchar(200) NOT NULL, "kind" varchar(12) NOT NULL, "token_digest" varchar(64) NULL UNIQUE, "consented_at" datetime NULL, "excluded" bool NOT NULL, "exclusion_reason" text NOT NULL, "batch_id" bigint NULL REFERENCES "annotation_batch" ("id") DEFERRABLE INITIALLY DEFERRED, "invitation_id" bigint NULL REFERENCES "annotation_invitation" ("id") DEFERRABLE INITIALLY DEFERRED, "study_id" bigint NOT NULL REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED, "answered" integer unsigned NOT NULL CHECK ("answered" >= 0), "finished_at" datetime NULL, "participant" varchar(200) NOT NULL, "practised" integer unsigned NOT NULL CHECK ("practised" >= 0), "seat" integer unsigned NULL CHECK ("seat" >= 0), "submission" varchar(200) NOT NULL, "failed_images" text DEFAULT '{}' NOT NULL CHECK ((JSON_VALID("failed_images") OR "failed_images" IS NULL)), CONSTRAINT "one_annotator_per_code" UNIQUE ("study_id", "code"));
CREATE INDEX "annotation_annotator_batch_id_7acc4ead" ON "annotation_annotator" ("batch_id");
CREATE INDEX "annotation_annotator_invitation_id_02959296" ON "annotation_annotator" ("invitation_id");
CREATE INDEX "annotation_annotator_study_id_ef398bb5" ON "annotation_annotator" ("study_id");
CREATE UNIQUE INDEX "one_annotator_per_participant" ON "annotation_annotator" ("study_id", "participant") WHERE NOT ("participant" = '');
CREATE TABLE "annotation_answer" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "criterion" varchar(40) NOT NULL, "revision" integer unsigned NOT NULL CHECK ("revision" >= 0), "value" real NOT NULL, "a_was_left" bool NULL, "seconds" real NULL, "hidden_seconds" real NULL, "late" bool NOT NULL, "answered_at" datetime NULL, "study_revision" bigint NOT NULL, "extra" text NOT NULL CHECK ((JSON_VALID("extra") OR "extra" IS NULL)), "annotator_id" bigint NOT NULL REFERENCES "annotation_annotator" ("id") DEFERRABLE INITIALLY DEFERRED, "batch_id" bigint NULL REFERENCES "annotation_batch" ("id") DEFERRABLE INITIALLY DEFERRED, "question_id" bigint NOT NULL REFERENCES "annotation_question" ("id") DEFERRABLE INITIALLY DEFERRED, "study_id" bigint NOT NULL REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED, "ticket_id" bigint NULL REFERENCES "annotation_ticket" ("id") DEFERRABLE INITIALLY DEFERRED, "marks" text NULL CHECK ((JSON_VALID("marks") OR "marks" IS NULL)), "reason" text DEFAULT '' NOT NULL, "reason_seconds" real NULL, "withdrawn" bool DEFAULT 0 NOT NULL, CONSTRAINT "one_answer_per_revision" UNIQUE ("question_id", "annotator_id", "criterion", "revision"));
CREATE INDEX "annotation_answer_annotator_id_625d3b86" ON "annotation_answer" ("annotator_id");
CREATE INDEX "annotation_answer_batch_id_d91a49a1" ON "annotation_answer" ("batch_id");
CREATE INDEX "annotation_answer_study_id_537eaad5" ON "annotation_answer" ("study_id");
CREATE INDEX "annotation_answer_ticket_id_56cd6929" ON "annotation_answer" ("ticket_id");
CREATE TABLE "annotation_batch" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "source" varchar(500) NOT NULL, "published" bool NOT NULL, "touched_at" datetime NOT NULL, "study_id" bigint NOT NULL REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED, "designed" bool NOT NULL, "earlier_settings" text NULL CHECK ((JSON_VALID("earlier_settings") OR "earlier_settings" IS NULL)), "kind" varchar(12) DEFAULT '' NOT NULL, "undone_at" datetime NULL);
CREATE INDEX "annotation_batch_study_id_7bcef29e" ON "annotation_batch" ("study_id");
CREATE UNIQUE INDEX "one_import_at_a_time" ON "annotation_batch" ("study_id") WHERE NOT "published";
CREATE TABLE "annotation_decision" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "excluded" bool NOT NULL, "reason" text NOT NULL, "made_at" datetime NOT NULL, "annotator_id" bigint NOT NULL REFERENCES "annotation_annotator" ("id") DEFERRABLE INITIALLY DEFERRED, "made_by_id" integer NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE INDEX "annotation_decision_annotator_id_b3c05171" ON "annotation_decision" ("annotator_id");
CREATE INDEX "annotation_decision_made_by_id_75be2814" ON "annotation_decision" ("made_by_id");
CREATE TABLE "annotation_image" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(1000) NOT NULL, "digest" varchar(64) NOT NULL, "url" varchar(1000) NOT NULL, "batch_id" bigint NULL REFERENCES "annotation_batch" ("id") DEFERRABLE INITIALLY DEFERRED, "study_id" bigint NOT NULL REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_image_per_name" UNIQUE ("study_id", "name"));
CREATE INDEX "annotation_image_batch_id_ec93e1fe" ON "annotation_image" ("batch_id");
CREATE INDEX "annotation_image_study_id_1d119d2f" ON "annotation_image" ("study_id");
CREATE TABLE "annotation_invitation" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "code" varchar(64) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "revoked_at" datetime NULL, "study_id" bigint NOT NULL REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE INDEX "annotation_invitation_study_id_7cdba35e" ON "annotation_invitation" ("study_id");
CREATE TABLE "annotation_item" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "code" varchar(300) NOT NULL, "caption" text NOT NULL, "system" varchar(200) NOT NULL, "context" text NOT NULL, "truth" real NULL, "fold" varchar(100) NOT NULL, "extra" text NOT NULL CHECK ((JSON_VALID("extra") OR "extra" IS NULL)), "askable_number" integer unsigned NULL CHECK ("askable_number" >= 0), "paired_number" integer unsigned NULL CHECK ("paired_number" >= 0), "batch_id" bigint NULL REFERENCES "annotation_batch" ("id") DEFERRABLE INITIALLY DEFERRED, "image_id" bigint NULL REFERENCES "annotation_image" ("id") DEFERRABLE INITIALLY DEFERRED, "study_id" bigint NOT NULL REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED, "caption_length" integer unsigned NULL CHECK ("caption_length" >= 0), "withdrawn" bool DEFAULT 0 NOT NULL, CONSTRAINT "one_item_per_id" UNIQUE ("study_id", "code"));
CREATE INDEX "annotation__study_i_5932e5_idx" ON "annotation_item" ("study_id", "askable_number");
CREATE INDEX "annotation__study_i_5af680_idx" ON "annotation_item" ("study_id", "paired_number");
CREATE INDEX "annotation_item_batch_id_3b1911f8" ON "annotation_item" ("batch_id");
CREATE INDEX "annotation_item_image_id_ba976672" ON "annotation_item" ("image_id");
CREATE INDEX "annotation_item_study_id_99dc0d57" ON "annotation_item" ("study_id");
CREATE TABLE "annotation_membership" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "role" varchar(10) NOT NULL, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "study_id" bigint NOT NULL REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_role_per_member" UNIQUE ("study_id", "user_id"));
CREATE INDEX "annotation_membership_study_id_67c1227a" ON "annotation_membership" ("study_id");
CREATE INDEX "annotation_membership_user_id_4070212a" ON "annotation_membership" ("user_id");
CREATE TABLE "annotation_overlap" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "table" varchar(20) NOT NULL, "rows" text NOT NULL CHECK ((JSON_VALID("rows") OR "rows" IS NULL)), "batch_id" bigint NOT NULL REFERENCES "annotation_batch" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE INDEX "annotation_overlap_batch_id_759c3d2c" ON "annotation_overlap" ("batch_id");
CREATE TABLE "annotation_pairing" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "items_revision" bigint NOT NULL, "stopped" bool NOT NULL, "pairs" text NOT NULL CHECK ((JSON_VALID("pairs") OR "pairs" IS NULL)), "study_id" bigint NOT NULL UNIQUE REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "annotation_payment" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "kind" varchar(12) NOT NULL, "amount" decimal NOT NULL, "currency" varchar(10) NOT NULL, "wave" integer unsigned NOT NULL CHECK ("wave" >= 0), "key" varchar(200) NOT NULL, "state" varchar(12) NOT NULL, "channel" varchar(20) NOT NULL, "reference" varchar(200) NOT NULL, "made_at" datetime NOT NULL, "sent_at" datetime NULL, "confirmed_at" datetime NULL, "annotator_id" bigint NULL REFERENCES "annotation_annotator" ("id") DEFERRABLE INITIALLY DEFERRED, "made_by_id" integer NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "study_id" bigint NOT NULL REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED, "submission_id" bigint NULL REFERENCES "annotation_submission" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_payment_per_key" UNIQUE ("study_id", "key", "annotator_id", "kind"));
CREATE INDEX "annotation_payment_annotator_id_cf1b88fd" ON "annotation_payment" ("annotator_id");
CREATE INDEX "annotation_payment_made_by_id_69d3917f" ON "annotation_payment" ("made_by_id");
CREATE INDEX "annotation_payment_study_id_9e25e374" ON "annotation_payment" ("study_id");
CREATE INDEX "annotation_payment_submission_id_8ab1f8d7" ON "annotation_payment" ("submission_id");
CREATE TABLE "annotation_prolificstudy" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "key" varchar(64) NOT NULL, "remote_id" varchar(64) NOT NULL, "status" varchar(40) NOT NULL, "places" integer unsigned NOT NULL CHECK ("places" >= 0), "reward" decimal NOT NULL, "details" text NOT NULL CHECK ((JSON_VALID("details") OR "details" IS NULL)), "created_at" datetime NOT NULL, "synced_at" datetime NULL, "study_id" bigint NOT NULL UNIQUE REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "annotation_question" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "task" varchar(12) NOT NULL, "origin" varchar(10) NOT NULL, "key" varchar(50) NOT NULL, "repeat" integer unsigned NOT NULL CHECK ("repeat" >= 0), "wanted" integer unsigned NOT NULL CHECK ("wanted" >= 0), "taken" integer unsigned NOT NULL CHECK ("taken" >= 0), "priority" bigint NOT NULL, "batch_id" bigint NULL REFERENCES "annotation_batch" ("id") DEFERRABLE INITIALLY DEFERRED, "item_a_id" bigint NOT NULL REFERENCES "annotation_item" ("id") DEFERRABLE INITIALLY DEFERRED, "item_b_id" bigint NULL REFERENCES "annotation_item" ("id") DEFERRABLE INITIALLY DEFERRED, "study_id" bigint NOT NULL REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED, "expected" text NULL CHECK ((JSON_VALID("expected") OR "expected" IS NULL)), "feedback" text NOT NULL, CONSTRAINT "one_question_per_key" UNIQUE ("study_id", "key", "origin", "repeat"));
CREATE INDEX "annotation_question_batch_id_24e1671f" ON "annotation_question" ("batch_id");
CREATE INDEX "annotation_question_item_a_id_8252c53e" ON "annotation_question" ("item_a_id");
CREATE INDEX "annotation_question_item_b_id_91dcccac" ON "annotation_question" ("item_b_id");
CREATE INDEX "annotation_question_study_id_4c07ac30" ON "annotation_question" ("study_id");
CREATE INDEX "questions_to_deal" ON "annotation_question" ("study_id", "origin", "priority", "id") WHERE "taken" < ("wanted");
CREATE TABLE "annotation_reference" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "text" text NOT NULL, "batch_id" bigint NULL REFERENCES "annotation_batch" ("id") DEFERRABLE INITIALLY DEFERRED, "image_id" bigint NOT NULL REFERENCES "annotation_image" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE INDEX "annotation_reference_batch_id_979d2f08" ON "annotation_reference" ("batch_id");
CREATE INDEX "annotation_reference_image_id_17a19dbe" ON "annotation_reference" ("image_id");
CREATE TABLE "annotation_replies" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "stage" varchar(6) NOT NULL, "given" text NOT NULL CHECK ((JSON_VALID("given") OR "given" IS NULL)), "screened_out" bool NOT NULL, "given_at" datetime NOT NULL, "annotator_id" bigint NOT NULL REFERENCES "annotation_annotator" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_reply_per_stage" UNIQUE ("annotator_id", "stage"));
CREATE TABLE "annotation_study" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "slug" varchar(60) NOT NULL UNIQUE, "title" varchar(200) NOT NULL, "settings" text NOT NULL CHECK ((JSON_VALID("settings") OR "settings" IS NULL)), "encoder" varchar(500) NOT NULL, "state" varchar(10) NOT NULL, "revision" bigint NOT NULL, "items_revision" bigint NOT NULL, "askable" integer unsigned NOT NULL CHECK ("askable" >= 0), "paired" integer unsigned NOT NULL CHECK ("paired" >= 0), "taken" bigint NOT NULL, "taken_audit" bigint NOT NULL, "created_at" datetime NOT NULL, "archived_at" datetime NULL);
CREATE TABLE "annotation_submission" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "participant" varchar(200) NOT NULL, "session" varchar(200) NOT NULL, "outcome" varchar(20) NOT NULL, "code" varchar(100) NOT NULL, "questions_before" integer unsigned NOT NULL CHECK ("questions_before" >= 0), "questions" integer unsigned NOT NULL CHECK ("questions" >= 0), "started_at" datetime NOT NULL, "ended_at" datetime NULL, "platform_status" varchar(40) NOT NULL, "annotator_id" bigint NULL REFERENCES "annotation_annotator" ("id") DEFERRABLE INITIALLY DEFERRED, "study_id" bigint NOT NULL REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE INDEX "annotation_submission_annotator_id_ad088042" ON "annotation_submission" ("annotator_id");
CREATE INDEX "annotation_submission_study_id_bfa1b12b" ON "annotation_submission" ("study_id");
CREATE UNIQUE INDEX "one_submission_per_session" ON "annotation_submission" ("study_id", "participant", "session") WHERE NOT ("participant" = '');
CREATE TABLE "annotation_ticket" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "code" varchar(32) NOT NULL UNIQUE, "key" varchar(50) NOT NULL, "block" integer unsigned NOT NULL CHECK ("block" >= 0), "position" integer unsigned NOT NULL CHECK ("position" >= 0), "state" varchar(10) NOT NULL, "holds_place" bool NOT NULL, "problem" text NOT NULL, "dealt_at" datetime NOT NULL, "expires_at" datetime NOT NULL, "annotator_id" bigint NOT NULL REFERENCES "annotation_annotator" ("id") DEFERRABLE INITIALLY DEFERRED, "left_item_id" bigint NOT NULL REFERENCES "annotation_item" ("id") DEFERRABLE INITIALLY DEFERRED, "question_id" bigint NOT NULL REFERENCES "annotation_question" ("id") DEFERRABLE INITIALLY DEFERRED, "study_id" bigint NOT NULL REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED, "reason_waived" bool DEFAULT 0 NOT NULL, CONSTRAINT "one_ticket_per_question" UNIQUE ("annotator_id", "question_id"), CONSTRAINT "one_ticket_per_position" UNIQUE ("annotator_id", "position"));
CREATE INDEX "annotation__annotat_22950a_idx" ON "annotation_ticket" ("annotator_id", "state", "position");
CREATE INDEX "annotation__annotat_e6f782_idx" ON "annotation_ticket" ("annotator_id", "key");
CREATE INDEX "annotation__study_i_37245e_idx" ON "annotation_ticket" ("study_id", "state", "expires_at");
CREATE INDEX "annotation_ticket_left_item_id_70a47974" ON "annotation_ticket" ("left_item_id");
CREATE INDEX "annotation_ticket_question_id_dfcc9b24" ON "annotation_ticket" ("question_id");
CREATE INDEX "annotation_ticket_study_id_4d0dac36" ON "annotation_ticket" ("study_id");
CREATE TABLE "annotation_token" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(100) NOT NULL, "digest" varchar(64) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "revoked_at" datetime NULL, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "prefix" varchar(8) DEFAULT '' NOT NULL, "last_used_at" datetime NULL);
CREATE INDEX "annotation_token_user_id_e2bf60a0" ON "annotation_token" ("user_id");
CREATE TABLE "auth_group" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(150) NOT NULL UNIQUE);
CREATE TABLE "auth_group_permissions" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "group_id" integer NOT NULL REFERENCES "auth_group" ("id") DEFERRABLE INITIALLY DEFERRED, "permission_id" integer NOT NULL REFERENCES "auth_permission" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE INDEX "auth_group_permissions_group_id_b120cbf9" ON "auth_group_permissions" ("group_id");
CREATE UNIQUE INDEX "auth_group_permissions_group_id_permission_id_0cd325b0_uniq" ON "auth_group_permissions" ("group_id", "permission_id");
CREATE INDEX "auth_group_permissions_permission_id_84c5c92e" ON "auth_group_permissions" ("permission_id");
CREATE TABLE "auth_permission" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "content_type_id" integer NOT NULL REFERENCES "django_content_type" ("id") DEFERRABLE INITIALLY DEFERRED, "codename" varchar(100) NOT NULL, "name" varchar(255) NOT NULL);
CREATE INDEX "auth_permission_content_type_id_2f476e4b" ON "auth_permission" ("content_type_id");
CREATE UNIQUE INDEX "auth_permission_content_type_id_codename_01ab375a_uniq" ON "auth_permission" ("content_type_id", "codename");
CREATE TABLE "auth_user" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "password" varchar(128) NOT NULL, "last_login" datetime NULL, "is_superuser" bool NOT NULL, "username" varchar(150) NOT NULL UNIQUE, "last_name" varchar(150) NOT NULL, "email" varchar(254) NOT NULL, "is_staff" bool NOT NULL, "is_active" bool NOT NULL, "date_joined" datetime NOT NULL, "first_name" varchar(150) NOT NULL);
CREATE TABLE "auth_user_groups" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "group_id" integer NOT NULL REFERENCES "auth_group" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE INDEX "auth_user_groups_group_id_97559544" ON "auth_user_groups" ("group_id");
CREATE INDEX "auth_user_groups_user_id_6a12ed8b" ON "auth_user_groups" ("user_id");
CREATE UNIQUE INDEX "auth_user_groups_user_id_group_id_94350c0c_uniq" ON "auth_user_groups" ("user_id", "group_id");
CREATE TABLE "auth_user_user_permissions" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "permission_id" integer NOT NULL REFERENCES "auth_permission" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE INDEX "auth_user_user_permissions_permission_id_1fbb5f2c" ON "auth_user_user_permissions" ("permission_id");
CREATE INDEX "auth_user_user_permissions_user_id_a95ead1b" ON "auth_user_user_permissions" ("user_id");
CREATE UNIQUE INDEX "auth_user_user_permissions_user_id_permission_id_14a6b632_uniq" ON "auth_user_user_permissions" ("user_id", "permission_id");
CREATE TABLE "axes_accessattempt" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_agent" varchar(255) NOT NULL, "ip_address" char(39) NULL, "username" varchar(255) NULL, "http_accept" varchar(1025) NOT NULL, "path_info" varchar(255) NOT NULL, "attempt_time" datetime NOT NULL, "get_data" text NOT NULL, "post_data" text NOT NULL, "failures_since_start" integer unsigned NOT NULL CHECK ("failures_since_start" >= 0));
CREATE INDEX "axes_accessattempt_ip_address_10922d9c" ON "axes_accessattempt" ("ip_address");
CREATE INDEX "axes_accessattempt_user_agent_ad89678b" ON "axes_accessattempt" ("user_agent");
CREATE INDEX "axes_accessattempt_username_3f2d4ca0" ON "axes_accessattempt" ("username");
CREATE UNIQUE INDEX "axes_accessattempt_username_ip_address_user_agent_8ea22282_uniq" ON "axes_accessattempt" ("username", "ip_address", "user_agent");
CREATE TABLE "axes_accessattemptexpiration" ("access_attempt_id" integer NOT NULL PRIMARY KEY REFERENCES "axes_accessattempt" ("id") DEFERRABLE INITIALLY DEFERRED, "expires_at" datetime NOT NULL);
CREATE TABLE "axes_accessfailurelog" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_agent" varchar(255) NOT NULL, "ip_address" char(39) NULL, "username" varchar(255) NULL, "http_accept" varchar(1025) NOT NULL, "path_info" varchar(255) NOT NULL, "attempt_time" datetime NOT NULL, "locked_out" bool NOT NULL);
CREATE INDEX "axes_accessfailurelog_ip_address_2e9f5a7f" ON "axes_accessfailurelog" ("ip_address");
CREATE INDEX "axes_accessfailurelog_user_agent_ea145dda" ON "axes_accessfailurelog" ("user_agent");
CREATE INDEX "axes_accessfailurelog_username_a8b7e8a4" ON "axes_accessfailurelog" ("username");
CREATE TABLE "axes_accesslog" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_agent" varchar(255) NOT NULL, "ip_address" char(39) NULL, "username" varchar(255) NULL, "http_accept" varchar(1025) NOT NULL, "path_info" varchar(255) NOT NULL, "attempt_time" datetime NOT NULL, "logout_time" datetime NULL, "session_hash" varchar(64) NOT NULL);
CREATE INDEX "axes_accesslog_ip_address_86b417e5" ON "axes_accesslog" ("ip_address");
CREATE INDEX "axes_accesslog_user_agent_0e659004" ON "axes_accesslog" ("user_agent");
CREATE INDEX "axes_accesslog_username_df93064b" ON "axes_accesslog" ("username");
CREATE TABLE "captioning_call" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "key" varchar(50) NOT NULL, "criterion" varchar(40) NOT NULL, "state" varchar(10) NOT NULL, "scores" text NOT NULL CHECK ((JSON_VALID("scores") OR "scores" IS NULL)), "text" text NOT NULL, "first_id" bigint NOT NULL REFERENCES "annotation_item" ("id") DEFERRABLE INITIALLY DEFERRED, "judge_id" bigint NOT NULL REFERENCES "annotation_annotator" ("id") DEFERRABLE INITIALLY DEFERRED, "second_id" bigint NULL REFERENCES "annotation_item" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_call_per_question" UNIQUE ("judge_id", "key", "criterion"));
CREATE INDEX "captioning_call_first_id_8747a269" ON "captioning_call" ("first_id");
CREATE INDEX "captioning_call_second_id_f493c777" ON "captioning_call" ("second_id");
CREATE TABLE "captioning_spending" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "requests" integer unsigned NOT NULL CHECK ("requests" >= 0), "study_id" bigint NOT NULL UNIQUE REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "django_admin_log" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "object_id" text NULL, "object_repr" varchar(200) NOT NULL, "action_flag" smallint unsigned NOT NULL CHECK ("action_flag" >= 0), "change_message" text NOT NULL, "content_type_id" integer NULL REFERENCES "django_content_type" ("id") DEFERRABLE INITIALLY DEFERRED, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "action_time" datetime NOT NULL);
CREATE INDEX "django_admin_log_content_type_id_c4bce8eb" ON "django_admin_log" ("content_type_id");
CREATE INDEX "django_admin_log_user_id_c564eba6" ON "django_admin_log" ("user_id");
CREATE TABLE "django_content_type" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "app_label" varchar(100) NOT NULL, "model" varchar(100) NOT NULL);
CREATE UNIQUE INDEX "django_content_type_app_label_model_76bd3d3b_uniq" ON "django_content_type" ("app_label", "model");
CREATE TABLE "django_migrations" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "app" varchar(255) NOT NULL, "name" varchar(255) NOT NULL, "applied" datetime NOT NULL);
CREATE TABLE "django_session" ("session_key" varchar(40) NOT NULL PRIMARY KEY, "session_data" text NOT NULL, "expire_date" datetime NOT NULL);
CREATE INDEX "django_session_expire_date_a5c62663" ON "django_session" ("expire_date");
CREATE TABLE "jobs_job" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "kind" varchar(40) NOT NULL, "queue" varchar(20) NOT NULL, "title" varchar(300) NOT NULL, "subject" varchar(100) NOT NULL, "key" varchar(200) NOT NULL, "arguments" text NOT NULL CHECK ((JSON_VALID("arguments") OR "arguments" IS NULL)), "routine" bool NOT NULL, "state" varchar(10) NOT NULL, "attempt" integer unsigned NOT NULL CHECK ("attempt" >= 0), "cancel_requested" bool NOT NULL, "progress" real NOT NULL, "message" text NOT NULL, "log" text NOT NULL, "result" text NOT NULL CHECK ((JSON_VALID("result") OR "result" IS NULL)), "worker" varchar(200) NOT NULL, "created_at" datetime NOT NULL, "woken_at" datetime NULL, "started_at" datetime NULL, "heartbeat_at" datetime NULL, "finished_at" datetime NULL, "created_by_id" integer NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE INDEX "jobs_job_created_by_id_f3283268" ON "jobs_job" ("created_by_id");
CREATE INDEX "jobs_job_state_7f24c5_idx" ON "jobs_job" ("state");
CREATE INDEX "jobs_job_subject_a87563_idx" ON "jobs_job" ("subject", "kind");
CREATE UNIQUE INDEX "one_active_job_per_key" ON "jobs_job" ("key") WHERE ("state" IN ('queued', 'running') AND NOT ("key" = ''));
CREATE TABLE "jobs_worker" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(200) NOT NULL, "queue" varchar(20) NOT NULL, "seen_at" datetime NOT NULL, "device" varchar(200) DEFAULT '' NOT NULL, CONSTRAINT "one_row_per_worker_queue" UNIQUE ("name", "queue"));
CREATE TABLE "learning_audit" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "revision" bigint NOT NULL, "vectors_revision" integer unsigned NOT NULL CHECK ("vectors_revision" >= 0), "figures" text NOT NULL CHECK ((JSON_VALID("figures") OR "figures" IS NULL)), "chart" text NOT NULL, "study_id" bigint NOT NULL UNIQUE REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "learning_encoding" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "revision" integer unsigned NOT NULL CHECK ("revision" >= 0), "items_revision" bigint NOT NULL, "missing" integer unsigned NOT NULL CHECK ("missing" >= 0), "truncated" integer unsigned NOT NULL CHECK ("truncated" >= 0), "study_id" bigint NOT NULL UNIQUE REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED, "space_id" bigint NOT NULL REFERENCES "learning_vectorspace" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE INDEX "learning_encoding_space_id_9bad2f96" ON "learning_encoding" ("space_id");
CREATE TABLE "learning_round" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "revision" bigint NOT NULL, "items_revision" bigint NOT NULL, "vectors_revision" integer unsigned NOT NULL CHECK ("vectors_revision" >= 0), "answers" integer unsigned NOT NULL CHECK ("answers" >= 0), "questions" integer unsigned NOT NULL CHECK ("questions" >= 0), "figures" text NOT NULL CHECK ((JSON_VALID("figures") OR "figures" IS NULL)), "seconds" real NOT NULL, "finished_at" datetime NOT NULL, "study_id" bigint NOT NULL REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE INDEX "learning_round_study_id_bdcee640" ON "learning_round" ("study_id");
CREATE TABLE "learning_storedstatus" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "stamp" varchar(100) NOT NULL, "figures" text NOT NULL CHECK ((JSON_VALID("figures") OR "figures" IS NULL)), "study_id" bigint NOT NULL UNIQUE REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "learning_trainedmodel" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "number" integer unsigned NOT NULL CHECK ("number" >= 0), "recipe" varchar(40) NOT NULL, "criterion" varchar(40) NOT NULL, "seed" bigint NOT NULL, "encoder" varchar(500) NOT NULL, "cutoff" bigint NOT NULL, "answers" integer unsigned NOT NULL CHECK ("answers" >= 0), "figures" text NOT NULL CHECK ((JSON_VALID("figures") OR "figures" IS NULL)), "device" varchar(200) NOT NULL, "path" varchar(300) NOT NULL, "created_at" datetime NOT NULL, "job_id" bigint NULL REFERENCES "jobs_job" ("id") DEFERRABLE INITIALLY DEFERRED, "study_id" bigint NOT NULL REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED, "in_use" bool NOT NULL, "labels" varchar(10) NOT NULL, "space_number" bigint NULL, "standing" text NOT NULL CHECK ((JSON_VALID("standing") OR "standing" IS NULL)), CONSTRAINT "one_model_per_number" UNIQUE ("study_id", "number"), CONSTRAINT "one_model_per_job" UNIQUE ("job_id", "criterion"));
CREATE INDEX "learning_trainedmodel_job_id_914d9e07" ON "learning_trainedmodel" ("job_id");
CREATE INDEX "learning_trainedmodel_study_id_ffa3b07e" ON "learning_trainedmodel" ("study_id");
CREATE UNIQUE INDEX "one_model_in_use" ON "learning_trainedmodel" ("study_id", "criterion") WHERE "in_use";
CREATE TABLE "learning_vector" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "part" varchar(10) NOT NULL, "key" varchar(64) NOT NULL, "data" BLOB NOT NULL, "truncated" bool NOT NULL, "space_id" bigint NOT NULL REFERENCES "learning_vectorspace" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_vector_per_input" UNIQUE ("space_id", "part", "key"));
CREATE TABLE "learning_vectorspace" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "encoder" varchar(500) NOT NULL, "shared_space" bool NOT NULL, "joint" bool NOT NULL, "format" smallint unsigned NOT NULL CHECK ("format" >= 0), "study_id" bigint NULL REFERENCES "annotation_study" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE INDEX "learning_vectorspace_study_id_c00e3fac" ON "learning_vectorspace" ("study_id");
CREATE UNIQUE INDEX "one_cache_per_encoder" ON "learning_vectorspace" ("encoder") WHERE "study_id" IS NULL;
INSERT INTO django_migrations (app, name, applied) VALUES
    ('contenttypes', '0001_initial', CURRENT_TIMESTAMP),
    ('auth', '0001_initial', CURRENT_TIMESTAMP),
    ('admin', '0001_initial', CURRENT_TIMESTAMP),
    ('admin', '0002_logentry_remove_auto_add', CURRENT_TIMESTAMP),
    ('admin', '0003_logentry_add_action_flag_choices', CURRENT_TIMESTAMP),
    ('annotation', '0001_initial', CURRENT_TIMESTAMP),
    ('annotation', '0002_caption_length', CURRENT_TIMESTAMP),
    ('annotation', '0003_api_token', CURRENT_TIMESTAMP),
    ('annotation', '0004_crowds', CURRENT_TIMESTAMP),
    ('annotation', '0005_count_answered', CURRENT_TIMESTAMP),
    ('annotation', '0006_leaderboards', CURRENT_TIMESTAMP),
    ('annotation', '0007_spans_and_reasons', CURRENT_TIMESTAMP),
    ('annotation', '0008_questionnaire', CURRENT_TIMESTAMP),
    ('annotation', '0009_import_history', CURRENT_TIMESTAMP),
    ('annotation', '0010_token_use', CURRENT_TIMESTAMP),
    ('analysis', '0001_initial', CURRENT_TIMESTAMP),
    ('analysis', '0002_stored_report', CURRENT_TIMESTAMP),
    ('analysis', '0003_tally', CURRENT_TIMESTAMP),
    ('analysis', '0004_report_for_viewers', CURRENT_TIMESTAMP),
    ('analysis', '0005_summary', CURRENT_TIMESTAMP),
    ('annotation', '0011_submissions_and_payments', CURRENT_TIMESTAMP),
    ('annotation', '0012_earlier_submissions', CURRENT_TIMESTAMP),
    ('annotation', '0013_withdrawn_answers', CURRENT_TIMESTAMP),
    ('contenttypes', '0002_remove_content_type_name', CURRENT_TIMESTAMP),
    ('auth', '0002_alter_permission_name_max_length', CURRENT_TIMESTAMP),
    ('auth', '0003_alter_user_email_max_length', CURRENT_TIMESTAMP),
    ('auth', '0004_alter_user_username_opts', CURRENT_TIMESTAMP),
    ('auth', '0005_alter_user_last_login_null', CURRENT_TIMESTAMP),
    ('auth', '0006_require_contenttypes_0002', CURRENT_TIMESTAMP),
    ('auth', '0007_alter_validators_add_error_messages', CURRENT_TIMESTAMP),
    ('auth', '0008_alter_user_username_max_length', CURRENT_TIMESTAMP),
    ('auth', '0009_alter_user_last_name_max_length', CURRENT_TIMESTAMP),
    ('auth', '0010_alter_group_name_max_length', CURRENT_TIMESTAMP),
    ('auth', '0011_update_proxy_permissions', CURRENT_TIMESTAMP),
    ('auth', '0012_alter_user_first_name_max_length', CURRENT_TIMESTAMP),
    ('axes', '0001_initial', CURRENT_TIMESTAMP),
    ('axes', '0002_auto_20151217_2044', CURRENT_TIMESTAMP),
    ('axes', '0003_auto_20160322_0929', CURRENT_TIMESTAMP),
    ('axes', '0004_auto_20181024_1538', CURRENT_TIMESTAMP),
    ('axes', '0005_remove_accessattempt_trusted', CURRENT_TIMESTAMP),
    ('axes', '0006_remove_accesslog_trusted', CURRENT_TIMESTAMP),
    ('axes', '0007_alter_accessattempt_unique_together', CURRENT_TIMESTAMP),
    ('axes', '0008_accessfailurelog', CURRENT_TIMESTAMP),
    ('axes', '0009_add_session_hash', CURRENT_TIMESTAMP),
    ('axes', '0010_accessattemptexpiration', CURRENT_TIMESTAMP),
    ('captioning', '0001_initial', CURRENT_TIMESTAMP),
    ('jobs', '0001_initial', CURRENT_TIMESTAMP),
    ('jobs', '0002_worker_device', CURRENT_TIMESTAMP),
    ('learning', '0001_initial', CURRENT_TIMESTAMP),
    ('learning', '0002_audit', CURRENT_TIMESTAMP),
    ('learning', '0003_model_in_use', CURRENT_TIMESTAMP),
    ('learning', '0004_latest_model_in_use', CURRENT_TIMESTAMP),
    ('learning', '0005_note_each_models_vectors', CURRENT_TIMESTAMP),
    ('learning', '0006_stored_status', CURRENT_TIMESTAMP),
    ('sessions', '0001_initial', CURRENT_TIMESTAMP);
COMMIT;
