// Generated from the server's OpenAPI document by `.ci/typescript generate`. Do not edit.

export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        /** @description What a token allows. */
        Grant: {
            id: string;
            name: string | null;
            tenant: string;
            /** @enum {string} */
            role: "reader" | "agent" | "owner";
            projects: string[] | null;
            created_at: string | null;
            expires_at: string | null;
        };
        /** @description What became of one text. */
        Write: {
            id: string | null;
            /** @enum {string} */
            outcome: "stored" | "replaced" | "duplicate" | "echo" | "conflict" | "skipped";
            reason: string | null;
            related: string[];
            masked: string[];
            degraded: string | null;
            similar: string[];
        };
        /** @description One stored text, with where and when it came from. */
        Record: {
            id: string;
            text: string;
            /** Format: date-time */
            at: string;
            /** Format: date-time */
            recorded_at: string;
            /** @enum {string} */
            form: "statement" | "turn" | "passage" | "approval" | "prohibition" | "item";
            /** @enum {string} */
            kind: "fact" | "decision" | "preference" | "constraint" | "convention" | "bug" | "plan" | "commitment" | "event" | "entity" | "pattern" | "note";
            /** @enum {string} */
            role: "user" | "assistant" | "tool";
            /** @enum {string} */
            provenance: "user" | "action" | "observation" | "noticed" | "plan";
            /** @enum {string} */
            channel: "library" | "cli" | "agent" | "import";
            importance: number;
            project: string | null;
            expires_at: string | null;
            key: string | null;
            source: string | null;
            conversation: string | null;
            ref: string | null;
            speaker: string | null;
            heading: string | null;
            tags: string[];
            subjects: string[];
            binding: {
                [key: string]: string;
            };
            meta: {
                [key: string]: unknown;
            };
            /** @enum {string} */
            status: "current" | "outdated" | "superseded" | "erased";
            until: string | null;
            pinned: boolean;
            closed: boolean;
            lines: [
                number,
                number
            ] | null;
        };
        /** @description A path that was in the repository when a statement named it, and is not in the checkout now. */
        MissingPath: {
            path: string;
            renamed_to: string | null;
        };
        /** @description A recalled memory. */
        Hit: {
            id: string;
            text: string;
            /** Format: date-time */
            at: string;
            /** Format: date-time */
            recorded_at: string;
            /** @enum {string} */
            form: "statement" | "turn" | "passage" | "approval" | "prohibition" | "item";
            /** @enum {string} */
            kind: "fact" | "decision" | "preference" | "constraint" | "convention" | "bug" | "plan" | "commitment" | "event" | "entity" | "pattern" | "note";
            /** @enum {string} */
            role: "user" | "assistant" | "tool";
            /** @enum {string} */
            provenance: "user" | "action" | "observation" | "noticed" | "plan";
            /** @enum {string} */
            channel: "library" | "cli" | "agent" | "import";
            importance: number;
            project: string | null;
            expires_at: string | null;
            key: string | null;
            source: string | null;
            conversation: string | null;
            ref: string | null;
            speaker: string | null;
            heading: string | null;
            tags: string[];
            subjects: string[];
            binding: {
                [key: string]: string;
            };
            meta: {
                [key: string]: unknown;
            };
            /** @enum {string} */
            status: "current" | "outdated" | "superseded" | "erased";
            until: string | null;
            pinned: boolean;
            closed: boolean;
            lines: [
                number,
                number
            ] | null;
            score: number;
            span: [
                number,
                number
            ] | null;
            passages: [
                number,
                number
            ][];
            in_reply_to: string | null;
            correction: components["schemas"]["Record"] | null;
            follows: string[];
            followed_by: string[];
            conflicts: string[];
            later: string | null;
            overridden_by: string | null;
            origin: string | null;
            missing_paths: components["schemas"]["MissingPath"][];
            explanation: {
                [key: string]: number;
            } | null;
        };
        /** @description Hits, best first. `degraded` is `None`, or says why this answer is weaker than usual. */
        Hits: {
            hits: components["schemas"]["Hit"][];
            /** @enum {string} */
            confidence: "high" | "low" | "none";
            degraded: string | null;
        };
        /** @description The result of an audit. */
        Verification: {
            ok: boolean;
            entries: number;
            records: number;
            erased: number;
            problem: string | null;
            seq: number | null;
            id: string | null;
            is_foreign: boolean;
        };
        /** @description A place in the audit chain, signed with the tenant's Ed25519 key. Bytes are in hex. */
        Signed: {
            seq: number;
            hash: string;
            /** Format: date-time */
            at: string;
            public_key: string;
            signature: string;
        };
        /** @description One step of the audit chain. */
        Entry: {
            seq: number;
            /** Format: date-time */
            at: string;
            channel: string;
            op: string;
            data: string;
            /** @description Hexadecimal. */
            digest: string;
            /** @description Hexadecimal. */
            hash: string;
        };
        ErasureRequest: {
            ids: string[];
            containing: string | null;
            subject: string | null;
            matching: string | null;
            source: string | null;
            project: string | null;
            before: string | null;
            limit: number;
            everywhere: boolean;
            alone: boolean;
        };
        /** @description What an erasure would remove, with what was asked, since the server keeps nothing of it. */
        Plan: {
            targets: components["schemas"]["Record"][];
            copies: components["schemas"]["Record"][];
            elsewhere: number;
            paired: string[];
            is_cut_short: boolean;
            spans: {
                [key: string]: [
                    number,
                    number
                ];
            };
            request: components["schemas"]["ErasureRequest"];
        };
        /** @description Proof of an erasure. It holds no content. */
        Receipt: {
            seq: number;
            hash: string;
            /** Format: date-time */
            at: string;
            public_key: string;
            signature: string;
            /** @enum {string} */
            state: "removed" | "scrubbed";
            ids: string[];
            beyond_reach: string[];
        };
        /** @description The guard's decision on an action, with its reason and the memories that it rests on. */
        Verdict: {
            /** @enum {string} */
            decision: "allow" | "ask" | "deny";
            reason: string;
            evidence: components["schemas"]["Record"][];
            lacks_approval: boolean;
        };
        /** @description Whether a memory may drive an action here and now, and why not. */
        Applicability: {
            /** @enum {string} */
            status: "REJECT" | "UNRESOLVABLE" | "ORPHAN" | "DRIFT" | "REVALIDATE" | "MATCH";
            reasons: string[];
        };
        /** @description One store that syncs through the folder. */
        Machine: {
            id: string;
            name: string;
            /** Format: date-time */
            last_seen: string;
            is_this: boolean;
            retired: boolean;
            erasures_pending: boolean;
        };
        /** @description How a store syncs, as of its last sync. */
        SyncStatus: {
            folder: string | null;
            machines: components["schemas"]["Machine"][];
            left_out: string[];
            problems: string[];
        };
        /** @description A project, with its number of memories and the paths of its checkouts. */
        ProjectSummary: {
            name: string;
            enabled: boolean;
            memories: number;
            paths: string[];
        };
        /** @description A link, seen from one of its ends. */
        Connection: {
            relation: string;
            memory: components["schemas"]["Record"];
            reason: string;
        };
        /** @description The summary of one conversation. `read` takes its id. */
        Conversation: {
            id: string;
            agent: string | null;
            branch: string | null;
            worktree: string | null;
            /** Format: date-time */
            began_at: string;
            /** Format: date-time */
            ended_at: string;
            first_request: string;
            turns: number;
        };
        /** @description One memory, with all that surrounds it. */
        Reading: {
            memory: components["schemas"]["Record"];
            history: components["schemas"]["Record"][];
            before: components["schemas"]["Record"][];
            after: components["schemas"]["Record"][];
            links: components["schemas"]["Connection"][];
            conversation: components["schemas"]["Conversation"] | null;
        };
        /** @description One conversation in the timeline. */
        ListedConversation: {
            conversation: components["schemas"]["Conversation"];
            project: string | null;
            first_turn: string;
            exchanges: number;
            noticed: number;
        };
        /** @description One page of the conversations, the latest first. */
        ConversationPage: {
            entries: components["schemas"]["ListedConversation"][];
            total: number;
            agents: string[];
            branches: string[];
        };
        /** @description One time that memories were put before a model. */
        Injection: {
            /** Format: date-time */
            at: string;
            client: string;
            event: string;
            project: string | null;
            ids: string[];
            memories: components["schemas"]["Record"][];
        };
        /** @description What the user said, and all that followed until they spoke again. */
        Exchange: {
            prompts: components["schemas"]["Record"][];
            narration: components["schemas"]["Record"][];
            replies: components["schemas"]["Record"][];
            work: components["schemas"]["Record"][];
            noticed: components["schemas"]["Record"][];
            injections: components["schemas"]["Injection"][];
        };
        /** @description One page of a conversation's exchanges, in the order in which they were said. */
        Transcript: {
            entry: components["schemas"]["ListedConversation"];
            offset: number;
            opening: components["schemas"]["Injection"][];
            exchanges: components["schemas"]["Exchange"][];
        };
        /** @description A statement that was added, replaced or closed. */
        Change: {
            /** @enum {string} */
            what: "added" | "replaced" | "closed";
            /** Format: date-time */
            at: string;
            memory: components["schemas"]["Record"];
            previous: components["schemas"]["Record"] | null;
            reason: string | null;
        };
        /** @description Two current memories that disagree. */
        Conflict: {
            earlier: components["schemas"]["Record"];
            later: components["schemas"]["Record"];
            reason: string;
        };
        /** @description One page of memories. */
        Page: {
            memories: components["schemas"]["Hit"][];
            total: number;
            nearest: components["schemas"]["Hit"][];
            query: string | null;
            confidence: ("high" | "low" | "none") | null;
            degraded: string | null;
        };
        /** @description How many memories were added and retired on one day. */
        Day: {
            date: string;
            added: number;
            retired: number;
        };
        /** @description The memory in figures. Each split is of those that are not superseded. */
        Summary: {
            memories: number;
            superseded: number;
            pinned: number;
            traced: number;
            earliest: string | null;
            activity: components["schemas"]["Day"][];
            forms: {
                [key: string]: number;
            };
            kinds: {
                [key: string]: number;
            };
            sources: {
                [key: string]: number;
            };
            projects: {
                [key: string]: number;
            };
            ages: {
                [key: string]: number;
            };
        };
        /** @description A statement that waits for review, among the words that surrounded it. */
        Waiting: {
            statement: components["schemas"]["Record"];
            turn: string | null;
            before: string;
            after: string;
            move_to: ("project" | "global") | null;
            share_in: string | null;
        };
        /** @description One page of the statements that wait for review, in the order of `unreviewed`. */
        ReviewQueue: {
            waiting: components["schemas"]["Waiting"][];
            total: number;
        };
        /** @description What an agent is told before a turn. */
        Orientation: {
            need: ("brief" | "definition" | "state" | "decision" | "history" | "comparison" | "upkeep" | "reuse" | "related") | null;
            text: string;
            ids: string[];
        };
        /** @description A statement's file under `.stet/` in the repository. */
        Shared: {
            id: string;
            path: string;
            changed: boolean;
        };
        /** @description A value on the shelf, with its key and its times. */
        Item: {
            key: string;
            value: unknown;
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            updated_at: string;
        };
        /** @description One result of a search of the shelf. */
        Match: {
            hit: components["schemas"]["Hit"];
            item: components["schemas"]["Item"] | null;
        };
        /** @description What an import stored and left out. */
        Imported: {
            stored: number;
            known: number;
            masked: string[];
            batch: string | null;
            retired: number;
            noticed: number;
            formats: {
                [key: string]: number;
            };
            projects: {
                [key: string]: number;
            };
            skipped: {
                [key: string]: number;
            };
            problems: string[];
            degraded: string | null;
        };
        /** @description One import. */
        Batch: {
            id: string;
            /** Format: date-time */
            at: string;
            stored: number;
            undone: boolean;
        };
        /** @description What the undoing of an import removed and restored. */
        Undone: {
            batch: string;
            removed: number;
            restored: number;
        };
        /** @description How the live memories stand against their source files. */
        SourceReport: {
            total: number;
            counts: {
                [key: string]: number;
            };
            coverage: {
                [key: string]: number;
            };
            drifted: components["schemas"]["Record"][];
            orphaned: components["schemas"]["Record"][];
            missing_paths: components["schemas"]["Hit"][];
        };
        /** @description The state of a store, as one scope sees it. It holds no memory's content. */
        Overview: {
            store: string;
            encrypted: boolean;
            tenant: string;
            project: string | null;
            memories: {
                [key: string]: number;
            };
            superseded: number;
            embedder: string | null;
            awaiting_vectors: number;
            degraded: string | null;
        };
        /** @description The rules of one tenant. They live in the store, so that every surface runs with the same ones. */
        Policy: {
            revision: boolean;
            judge: string | null;
            max_records: number | null;
            expire_after: {
                [key: string]: number;
            };
        };
        Turn: {
            at: string | null;
            kind: ("fact" | "decision" | "preference" | "constraint" | "convention" | "bug" | "plan" | "commitment" | "event" | "entity" | "pattern" | "note") | null;
            provenance: ("user" | "action" | "observation" | "plan") | null;
            importance: number | null;
            pinned: boolean;
            source: string | null;
            ref: string | null;
            tags: string[];
            subjects: string[];
            expires_in: number | null;
            expires_at: string | null;
            binding: {
                [key: string]: string;
            } | null;
            meta: {
                [key: string]: unknown;
            } | null;
            text: string;
            /** @enum {string} */
            role: "user" | "assistant" | "tool";
            speaker: string | null;
            conversation: string | null;
        };
        /** @description A memory of a plan. Its id is enough. */
        Shown: {
            id: string;
        };
        /** @description A plan as it was returned. */
        ShownPlan: {
            request: components["schemas"]["ErasureRequest"];
            targets: components["schemas"]["Shown"][];
            copies: components["schemas"]["Shown"][];
        };
        ShelfItem: {
            key: string;
            value: unknown;
            turn: components["schemas"]["Turn"] | null;
        };
        /** @description One thing that was read from a file: a turn if it has a role, and otherwise a statement. */
        SourceRecord: {
            text: string;
            role: ("user" | "assistant" | "tool") | null;
            speaker: string | null;
            at: string | null;
            conversation: string | null;
            ref: string | null;
            source: string | null;
            key: string | null;
            kind: ("fact" | "decision" | "preference" | "constraint" | "convention" | "bug" | "plan" | "commitment" | "event" | "entity" | "pattern" | "note") | null;
            importance: number | null;
            tags: string[];
            subjects: string[];
            expires_at: string | null;
            meta: {
                [key: string]: unknown;
            } | null;
            heading: string | null;
            project: string | null;
            folder: string | null;
            retired: boolean;
            until: string | null;
            successor: string | null;
            together: boolean;
            masked: string[];
            lines: [
                number,
                number
            ] | null;
            line: number | null;
            place: string | null;
            dated: boolean;
        };
        Failure: {
            error: {
                type: string;
                message: string;
                retryable: boolean;
            };
        };
        "remember.arguments": {
            text: string;
            key?: string | null;
            replaces?: string | string[];
            derived_from?: string[];
            /** @default false */
            reaffirm?: boolean;
            /** @default false */
            keep_secrets?: boolean;
            at?: (string | Date) | null;
            kind?: ("fact" | "decision" | "preference" | "constraint" | "convention" | "bug" | "plan" | "commitment" | "event" | "entity" | "pattern" | "note") | null;
            provenance?: ("user" | "action" | "observation" | "plan") | null;
            importance?: number | null;
            pinned?: boolean;
            source?: string | null;
            ref?: string | null;
            tags?: string[];
            subjects?: string[];
            expires_in?: number | null;
            expires_at?: (string | Date) | null;
            binding?: {
                [key: string]: string;
            } | null;
            meta?: {
                [key: string]: unknown;
            } | null;
        };
        "remember.result": components["schemas"]["Write"];
        "capture.arguments": {
            text: string;
            key?: string | null;
            derived_from?: string[];
            at?: (string | Date) | null;
            kind?: ("fact" | "decision" | "preference" | "constraint" | "convention" | "bug" | "plan" | "commitment" | "event" | "entity" | "pattern" | "note") | null;
            provenance?: ("user" | "action" | "observation" | "plan") | null;
            importance?: number | null;
            pinned?: boolean;
            source?: string | null;
            ref?: string | null;
            tags?: string[];
            subjects?: string[];
            expires_in?: number | null;
            expires_at?: (string | Date) | null;
            binding?: {
                [key: string]: string;
            } | null;
            meta?: {
                [key: string]: unknown;
            } | null;
        };
        "capture.result": components["schemas"]["Write"];
        TurnInput: {
            at?: (string | Date) | null;
            kind?: ("fact" | "decision" | "preference" | "constraint" | "convention" | "bug" | "plan" | "commitment" | "event" | "entity" | "pattern" | "note") | null;
            provenance?: ("user" | "action" | "observation" | "plan") | null;
            importance?: number | null;
            pinned?: boolean;
            source?: string | null;
            ref?: string | null;
            tags?: string[];
            subjects?: string[];
            expires_in?: number | null;
            expires_at?: (string | Date) | null;
            binding?: {
                [key: string]: string;
            } | null;
            meta?: {
                [key: string]: unknown;
            } | null;
            text: string;
            /** @enum {string} */
            role?: "user" | "assistant" | "tool";
            speaker?: string | null;
            conversation?: string | null;
        };
        "add.arguments": {
            items: components["schemas"]["TurnInput"][];
            conversation?: string | null;
            at?: (string | Date) | null;
            kind?: ("fact" | "decision" | "preference" | "constraint" | "convention" | "bug" | "plan" | "commitment" | "event" | "entity" | "pattern" | "note") | null;
            provenance?: ("user" | "action" | "observation" | "plan") | null;
            importance?: number | null;
            pinned?: boolean;
            source?: string | null;
            ref?: string | null;
            tags?: string[];
            subjects?: string[];
            expires_in?: number | null;
            expires_at?: (string | Date) | null;
            binding?: {
                [key: string]: string;
            } | null;
            meta?: {
                [key: string]: unknown;
            } | null;
        };
        "add.result": components["schemas"]["Write"][];
        "recall.arguments": {
            query: string;
            /** @default 10 */
            limit?: number;
            /**
             * @default hybrid
             * @enum {string}
             */
            mode?: "hybrid" | "vector" | "keyword";
            now?: (string | Date) | null;
            /** @default false */
            explain?: boolean;
            kind?: ("fact" | "decision" | "preference" | "constraint" | "convention" | "bug" | "plan" | "commitment" | "event" | "entity" | "pattern" | "note") | ("fact" | "decision" | "preference" | "constraint" | "convention" | "bug" | "plan" | "commitment" | "event" | "entity" | "pattern" | "note")[] | null;
            tags?: string[];
            source?: string | null;
            since?: (string | Date) | null;
            until?: (string | Date) | null;
            as_of?: (string | Date) | null;
            known_at?: (string | Date) | null;
        };
        "recall.result": components["schemas"]["Hits"];
        "context.arguments": {
            query: string;
            /** @default 1000 */
            budget?: number;
            /**
             * @default hybrid
             * @enum {string}
             */
            mode?: "hybrid" | "vector" | "keyword";
            now?: (string | Date) | null;
            kind?: ("fact" | "decision" | "preference" | "constraint" | "convention" | "bug" | "plan" | "commitment" | "event" | "entity" | "pattern" | "note") | ("fact" | "decision" | "preference" | "constraint" | "convention" | "bug" | "plan" | "commitment" | "event" | "entity" | "pattern" | "note")[] | null;
            tags?: string[];
            source?: string | null;
            since?: (string | Date) | null;
            until?: (string | Date) | null;
            as_of?: (string | Date) | null;
            known_at?: (string | Date) | null;
        };
        "context.result": string;
        "history.arguments": {
            key_or_id: string;
        };
        "history.result": components["schemas"]["Record"][];
        "revert.arguments": {
            key_or_id: string;
            to?: string | null;
            /** @default false */
            keep_both?: boolean;
            shown?: string[] | null;
        };
        "revert.result": components["schemas"]["Write"];
        /** @description A place in the audit chain, signed with the tenant's Ed25519 key. Bytes are in hex. */
        SignedInput: {
            seq: number;
            hash: string;
            /** Format: date-time */
            at: string | Date;
            public_key?: string;
            signature?: string;
        };
        "audit_verify.arguments": {
            head?: components["schemas"]["SignedInput"] | {
                [key: string]: unknown;
            } | null;
        };
        "audit_verify.result": components["schemas"]["Verification"];
        "audit_head.arguments": Record<string, never>;
        "audit_head.result": components["schemas"]["Signed"];
        "audit_entries.arguments": {
            after?: number | null;
            /** @default 100 */
            limit?: number;
        };
        "audit_entries.result": components["schemas"]["Entry"][];
        "erasure_plan.arguments": {
            ids?: string[];
            containing?: string | null;
            subject?: string | null;
            matching?: string | null;
            source?: string | null;
            project?: string | null;
            before?: (string | Date) | null;
            limit?: number;
            everywhere?: boolean;
            alone?: boolean;
        };
        "erasure_plan.result": components["schemas"]["Plan"];
        /** @description A plan as it was returned. */
        ShownPlanInput: {
            request: components["schemas"]["ErasureRequestInput"];
            targets: components["schemas"]["ShownInput"][];
            copies: components["schemas"]["ShownInput"][];
        };
        ErasureRequestInput: {
            ids?: string[];
            containing?: string | null;
            subject?: string | null;
            matching?: string | null;
            source?: string | null;
            project?: string | null;
            before?: (string | Date) | null;
            limit?: number;
            everywhere?: boolean;
            alone?: boolean;
        };
        /** @description A memory of a plan. Its id is enough. */
        ShownInput: {
            id: string;
        };
        "erasure_apply.arguments": {
            plan: components["schemas"]["ShownPlanInput"];
            /** @default false */
            copies?: boolean;
        };
        "erasure_apply.result": components["schemas"]["Receipt"];
        /** @description Proof of an erasure. It holds no content. */
        ReceiptInput: {
            seq: number;
            hash: string;
            /** Format: date-time */
            at: string | Date;
            public_key?: string;
            signature?: string;
            /** @enum {string} */
            state: "removed" | "scrubbed";
            ids: string[];
            beyond_reach: string[];
        };
        "erasure_finish.arguments": {
            receipt: components["schemas"]["ReceiptInput"];
        };
        "erasure_finish.result": components["schemas"]["Receipt"];
        "erasure_receipts.arguments": {
            /** @default 0 */
            offset?: number;
            /** @default 20 */
            limit?: number;
        };
        "erasure_receipts.result": components["schemas"]["Receipt"][];
        "guard_check.arguments": {
            action: string;
            /**
             * @default destructive
             * @enum {string}
             */
            use?: "planning" | "answer" | "external" | "destructive";
            environment?: {
                [key: string]: string;
            } | null;
            /** @default false */
            dry_run?: boolean;
        };
        "guard_check.result": components["schemas"]["Verdict"];
        "guard_screen.arguments": {
            action: string;
            environment?: {
                [key: string]: string;
            } | null;
        };
        "guard_screen.result": components["schemas"]["Verdict"] | null;
        "guard_approve.arguments": {
            action: string;
            /** @description Seconds. */
            expires_in?: number;
            /** @default false */
            once?: boolean;
            /** @default false */
            exact?: boolean;
            /** @default false */
            everywhere?: boolean;
            binding?: {
                [key: string]: string;
            } | null;
            source?: string | null;
            derived_from?: string[];
        };
        "guard_approve.result": components["schemas"]["Record"];
        "guard_forbid.arguments": {
            rule: string;
            expires_in?: number | null;
            /** @default false */
            everywhere?: boolean;
            binding?: {
                [key: string]: string;
            } | null;
        };
        "guard_forbid.result": components["schemas"]["Record"];
        "guard_revoke.arguments": {
            id: string;
        };
        "guard_revoke.result": components["schemas"]["Record"];
        "guard_rules.arguments": Record<string, never>;
        "guard_rules.result": components["schemas"]["Record"][];
        "guard_environment.arguments": Record<string, never>;
        "guard_environment.result": {
            [key: string]: string;
        };
        "guard_applicability.arguments": {
            key_or_id: string;
            environment?: {
                [key: string]: string;
            } | null;
        };
        "guard_applicability.result": components["schemas"]["Applicability"];
        "machines_status.arguments": Record<string, never>;
        "machines_status.result": components["schemas"]["SyncStatus"];
        "machines_list.arguments": Record<string, never>;
        "machines_list.result": components["schemas"]["Machine"][];
        "projects_list.arguments": Record<string, never>;
        "projects_list.result": components["schemas"]["ProjectSummary"][];
        "projects_rename.arguments": {
            name: string;
            new: string;
        };
        "projects_rename.result": null;
        "projects_merge.arguments": {
            name: string;
            into: string;
        };
        "projects_merge.result": null;
        "projects_switch.arguments": {
            name?: string | null;
            enabled: boolean;
        };
        "projects_switch.result": null;
        "review_read.arguments": {
            key_or_id: string;
            /** @default 2 */
            around?: number;
        };
        "review_read.result": components["schemas"]["Reading"];
        "review_conversations.arguments": {
            since?: (string | Date) | null;
            until?: (string | Date) | null;
            /** @default 20 */
            limit?: number;
        };
        "review_conversations.result": components["schemas"]["Conversation"][];
        "review_browse_conversations.arguments": {
            agent?: string | null;
            branch?: string | null;
            /** @default 0 */
            offset?: number;
            /** @default 50 */
            limit?: number;
        };
        "review_browse_conversations.result": components["schemas"]["ConversationPage"];
        "review_transcript.arguments": {
            id: string;
            offset?: number | null;
            /** @default 20 */
            limit?: number;
        };
        "review_transcript.result": components["schemas"]["Transcript"];
        "review_state.arguments": {
            /** @default 50 */
            limit?: number;
            kind?: ("fact" | "decision" | "preference" | "constraint" | "convention" | "bug" | "plan" | "commitment" | "event" | "entity" | "pattern" | "note") | ("fact" | "decision" | "preference" | "constraint" | "convention" | "bug" | "plan" | "commitment" | "event" | "entity" | "pattern" | "note")[] | null;
            tags?: string[];
            source?: string | null;
            since?: (string | Date) | null;
            until?: (string | Date) | null;
            as_of?: (string | Date) | null;
            known_at?: (string | Date) | null;
        };
        "review_state.result": {
            [key: string]: components["schemas"]["Hit"][];
        };
        "review_changes.arguments": {
            /** Format: date-time */
            since: string | Date;
            /** @default 100 */
            limit?: number;
        };
        "review_changes.result": components["schemas"]["Change"][];
        "review_brief.arguments": {
            /** @default 600 */
            budget?: number;
        };
        "review_brief.result": string;
        "review_conflicts.arguments": Record<string, never>;
        "review_conflicts.result": components["schemas"]["Conflict"][];
        "review_timelines.arguments": {
            key_or_id?: string | null;
            /** @default 20 */
            limit?: number;
        };
        "review_timelines.result": components["schemas"]["Record"][][];
        "review_commitments.arguments": {
            /** @default 100 */
            limit?: number;
        };
        "review_commitments.result": components["schemas"]["Hit"][];
        "review_browse.arguments": {
            /** @default  */
            query?: string;
            /**
             * @default relevance
             * @enum {string}
             */
            order?: "relevance" | "newest" | "oldest" | "importance";
            form?: ("statement" | "turn" | "passage") | null;
            status?: ("current" | "outdated" | "superseded") | null;
            pinned?: boolean | null;
            /** @default 0 */
            offset?: number;
            /** @default 50 */
            limit?: number;
            kind?: ("fact" | "decision" | "preference" | "constraint" | "convention" | "bug" | "plan" | "commitment" | "event" | "entity" | "pattern" | "note") | ("fact" | "decision" | "preference" | "constraint" | "convention" | "bug" | "plan" | "commitment" | "event" | "entity" | "pattern" | "note")[] | null;
            tags?: string[];
            source?: string | null;
            since?: (string | Date) | null;
            until?: (string | Date) | null;
            as_of?: (string | Date) | null;
            known_at?: (string | Date) | null;
        };
        "review_browse.result": components["schemas"]["Page"];
        "review_summary.arguments": {
            now?: (string | Date) | null;
        };
        "review_summary.result": components["schemas"]["Summary"];
        "review_replacements.arguments": {
            /** @default 50 */
            limit?: number;
        };
        "review_replacements.result": components["schemas"]["Change"][];
        "review_unreviewed.arguments": {
            /** @default 100 */
            limit?: number;
        };
        "review_unreviewed.result": components["schemas"]["Record"][];
        "review_queue.arguments": {
            /** @default 0 */
            offset?: number;
            /** @default 50 */
            limit?: number;
        };
        "review_queue.result": components["schemas"]["ReviewQueue"];
        "review_orient.arguments": {
            /** @default  */
            turn?: string;
            /** @default 600 */
            budget?: number;
            /** @default 5 */
            limit?: number;
            /**
             * @default hybrid
             * @enum {string}
             */
            mode?: "hybrid" | "vector" | "keyword";
            known?: string[];
            naming?: string[] | null;
            conversation?: string | null;
            branch?: string | null;
            worktree?: string | null;
            client?: string | null;
            files?: string[];
            /** @default true */
            handover?: boolean;
        };
        "review_orient.result": components["schemas"]["Orientation"];
        "review_injections.arguments": {
            conversation?: string | null;
            /** @default 0 */
            offset?: number;
            /** @default 100 */
            limit?: number;
        };
        "review_injections.result": components["schemas"]["Injection"][];
        "review_resolve.arguments": {
            id: string;
            /** @default false */
            keep_both?: boolean;
            other?: string | null;
        };
        "review_resolve.result": components["schemas"]["Write"];
        "review_undo.arguments": {
            changes: number[];
        };
        "review_undo.result": components["schemas"]["Write"];
        "review_unlink.arguments": {
            id: string;
            other: string;
        };
        "review_unlink.result": components["schemas"]["Write"];
        "review_close.arguments": {
            key_or_id: string;
            /** @default true */
            closed?: boolean;
        };
        "review_close.result": components["schemas"]["Record"];
        "review_pin.arguments": {
            key_or_id: string;
            /** @default true */
            pinned?: boolean;
        };
        "review_pin.result": components["schemas"]["Record"];
        "review_correct.arguments": {
            key_or_id: string;
            text: string;
        };
        "review_correct.result": components["schemas"]["Write"];
        "review_notice.arguments": {
            ids?: string[] | null;
        };
        "review_notice.result": components["schemas"]["Write"][];
        "review_keep.arguments": {
            id: string;
            kind?: ("fact" | "decision" | "preference" | "constraint" | "convention" | "bug" | "plan" | "commitment" | "event" | "entity" | "pattern" | "note") | null;
            /** @default false */
            everywhere?: boolean;
        };
        "review_keep.result": components["schemas"]["Write"];
        "review_drop.arguments": {
            id: string;
        };
        "review_drop.result": components["schemas"]["Write"];
        "review_move.arguments": {
            key_or_id: string;
            to?: ("project" | "global") | null;
        };
        "review_move.result": components["schemas"]["Write"];
        "review_share.arguments": {
            key_or_id: string;
        };
        "review_share.result": components["schemas"]["Shared"];
        "review_unshare.arguments": {
            key_or_id: string;
        };
        "review_unshare.result": components["schemas"]["Shared"];
        "review_quote.arguments": {
            text: string;
            replaces?: string | string[];
            scope?: ("project" | "global") | null;
            key?: string | null;
            kind?: ("fact" | "decision" | "preference" | "constraint" | "convention" | "bug" | "plan" | "commitment" | "event" | "entity" | "pattern" | "note") | null;
            tags?: string[];
            provenance?: ("user" | "action" | "observation" | "plan") | null;
            source?: string | null;
            derived_from?: string[];
            /** @default false */
            reaffirm?: boolean;
        };
        "review_quote.result": components["schemas"]["Write"];
        "review_log_injection.arguments": {
            ids: string[];
            client: string;
            event: string;
            conversation: string;
            at?: (string | Date) | null;
        };
        "review_log_injection.result": null;
        ShelfItemInput: {
            key: string;
            value: unknown;
            turn?: components["schemas"]["TurnInput"] | null;
        };
        "shelf_put.arguments": {
            items: components["schemas"]["ShelfItemInput"][];
            /** @default true */
            overwrite?: boolean;
        };
        "shelf_put.result": number;
        "shelf_get.arguments": {
            key: string;
        };
        "shelf_get.result": components["schemas"]["Item"] | null;
        "shelf_list.arguments": {
            /** @default  */
            folder?: string;
            last?: number | null;
        };
        "shelf_list.result": components["schemas"]["Item"][];
        "shelf_search.arguments": {
            query: string;
            /** @default  */
            folder?: string;
            /** @default 10 */
            limit?: number;
        };
        "shelf_search.result": components["schemas"]["Match"][];
        "shelf_erase.arguments": {
            keys?: string[];
            folders?: string[];
        };
        "shelf_erase.result": components["schemas"]["Receipt"] | null;
        /** @description One thing that was read from a file: a turn if it has a role, and otherwise a statement. */
        SourceRecordInput: {
            text: string;
            role?: ("user" | "assistant" | "tool") | null;
            speaker?: string | null;
            at?: (string | Date) | null;
            conversation?: string | null;
            ref?: string | null;
            source?: string | null;
            key?: string | null;
            kind?: ("fact" | "decision" | "preference" | "constraint" | "convention" | "bug" | "plan" | "commitment" | "event" | "entity" | "pattern" | "note") | null;
            importance?: number | null;
            tags?: string[];
            subjects?: string[];
            expires_at?: (string | Date) | null;
            meta?: {
                [key: string]: unknown;
            } | null;
            heading?: string | null;
            project?: string | null;
            folder?: string | null;
            retired?: boolean;
            until?: (string | Date) | null;
            successor?: string | null;
            together?: boolean;
            masked?: string[];
            lines?: [
                number,
                number
            ] | null;
            line?: number | null;
            place?: string | null;
            dated?: boolean;
        };
        "sources_load.arguments": {
            items: components["schemas"]["SourceRecordInput"][];
            batch: string;
            /** @default false */
            dry_run?: boolean;
        };
        "sources_load.result": components["schemas"]["Imported"];
        "sources_batches.arguments": Record<string, never>;
        "sources_batches.result": components["schemas"]["Batch"][];
        "sources_undo.arguments": {
            batch?: string | null;
        };
        "sources_undo.result": components["schemas"]["Undone"];
        "sources_check.arguments": Record<string, never>;
        "sources_check.result": components["schemas"]["SourceReport"];
        "sources_present_text.arguments": {
            key_or_id: string;
        };
        "sources_present_text.result": string | null;
        "sources_reread.arguments": {
            id: string;
        };
        "sources_reread.result": components["schemas"]["Write"];
        "upkeep_status.arguments": Record<string, never>;
        "upkeep_status.result": components["schemas"]["Overview"];
        "upkeep_reindex.arguments": {
            embedder?: null;
        };
        "upkeep_reindex.result": number;
        "upkeep_policy.arguments": {
            revision?: boolean;
            judge?: null;
            max_records?: number | null;
            expire_after?: {
                [key: string]: number;
            };
        };
        "upkeep_policy.result": components["schemas"]["Policy"];
        "upkeep_prune.arguments": {
            max_records?: number | null;
            /** @default false */
            dry_run?: boolean;
        };
        "upkeep_prune.result": components["schemas"]["Record"][];
        "upkeep_export.arguments": {
            /**
             * @default jsonl
             * @enum {string}
             */
            format?: "jsonl" | "markdown";
            /** @default true */
            everywhere?: boolean;
        };
        "upkeep_export.result": string;
        "whoami.result": components["schemas"]["Grant"];
        "health.result": {
            status: string;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
